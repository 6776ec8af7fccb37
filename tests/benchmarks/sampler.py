"""Holds MOBT's sampler against Pyro's NUTS: means, intervals and effective draws a CPU second.

Run as `python -m tests.benchmarks.sampler`. It needs a peer environment: see `peers`.
"""

import time

import numpy as np

from modeling.inference.convergence import Convergence
from modeling.mobt import fit
from modeling.mobt.design import Design
from modeling.worlds.synthetic import correlated_world
from modeling.worlds.teachers import EXPERT
from tests.benchmarks import peers

CASES = (1, 6, 100), (2, 6, 600), (3, 20, 300)  # Objectives, features, answers.


def identified(weights, thresholds, pairs):
    """Quality's weights, ten pairs' conflicts, α and β."""
    conflicts = (weights @ pairs[:10].T).std(axis=-2)[..., : 10 * (weights.shape[-2] > 1)]
    return np.concatenate([weights.mean(axis=-2), conflicts, thresholds], axis=-1)


def compare(objectives, features, count):
    rng = np.random.default_rng(1_000)
    answers = EXPERT.ask(correlated_world(rng, objectives, features), count, rng)
    design = Design.of(answers)
    pairs = answers.differences * design.per_unit
    peer = peers.run_peer(
        "pyro_nuts.py",
        pairs=pairs,
        outcomes=answers.outcomes,
        objectives=objectives,
        scale=1.5 / design.typical_length,
        draws=500,
    )
    theirs = identified(peer["weights"], peer["thresholds"], pairs)
    their_mixing, theirs = Convergence.of(theirs.swapaxes(0, 1)), np.vstack(theirs)
    start = time.process_time()
    model = fit(answers, objectives)
    seconds = time.process_time() - start
    thresholds = np.c_[model.alpha_draws, model.beta_draws]
    ours = identified(model.weight_draws / design.per_unit, thresholds, pairs)
    gaps = np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0)
    widths = np.divide(
        *(np.ptp(np.quantile(d, [0.05, 0.95], axis=0), axis=0) for d in (ours, theirs))
    )
    speed, their_speed = (
        model.convergence.effective_draws / seconds,
        their_mixing.effective_draws / peer["seconds"],
    )
    print(
        f"d = {objectives}, {features} features, {count} answers: means differ by "
        f"{gaps.mean():.2f} SD (at most {gaps.max():.2f}); 90% intervals are {widths.mean():.2f}× "
        f"as wide ({widths.min():.2f} to {widths.max():.2f}); R-hat {model.convergence.r_hat:.3f} "
        f"and {their_mixing.r_hat:.3f}; {speed:.0f} and {their_speed:.1f} effective draws a "
        f"second, {speed / their_speed:.0f}×",
        flush=True,
    )


if __name__ == "__main__":
    if not peers.PYTHON:
        print("Skipped: ATRIUM_PEER_PYTHON names no Python that has Pyro.")
    for case in CASES * bool(peers.PYTHON):
        compare(*case)
