"""How well MOBT could do if it were told part of the truth: roughly, the room left to gain.

Run as `python -m tests.benchmarks.mobt_limits`. The fits see the very answers of the `accuracy`
and `mistakes` experiments.
"""

import numpy as np

from app.analysis.mobt.experiments.setup import CORRELATED, FIRST_SEED, GRID, SMALL, ExperimentSetup
from modeling.inference.chains import Chains
from modeling.inference.target import Evaluation, Metric
from modeling.mobt import Model, fit_as_published, probabilities
from modeling.mobt.active import CANDIDATES
from modeling.mobt.design import Design
from modeling.mobt.likelihood import divergence, to_coordinates, to_objectives
from modeling.mobt.posterior.density import Posterior
from modeling.mobt.posterior.prior import WeightPrior
from modeling.worlds.runs import TEST_PAIRS
from modeling.worlds.teachers import Teacher
from modeling.worlds.world import SPREAD

BENCH = ExperimentSetup("limits", False, None)
SEEDS = range(FIRST_SEED, FIRST_SEED + 10)
CHAINS = 6


class DensePrior(WeightPrior):
    """What dense worlds are drawn from: Gaussian rows, scaled to `SPREAD` (here within 3%)."""

    def __init__(self, world, design):
        super().__init__(CHAINS, len(world.weights), design.typical_length)
        self.ridge = design.per_unit**2 / np.mean(world.weights**2)
        self.spreads = 2 * np.cov((world.totals * design.per_unit).T) / SPREAD**2

    def loss_and_gradient(self, weights):
        basis = to_objectives(self.objectives)
        rows = basis @ weights
        excess = ((rows @ self.spreads * rows).sum(axis=2, keepdims=True) - 1) / 0.06
        loss = (self.ridge * rows**2).sum(axis=(1, 2)) / 2 + (excess**2).sum(axis=(1, 2)) / 2
        return loss, basis.T @ (self.ridge * rows + excess * 2 / 0.06 * (rows @ self.spreads))

    def precision(self, weights):
        return np.outer((to_objectives(self.objectives) ** 2).sum(axis=0), self.ridge)


class KnownOffsets(Posterior):
    """α, β and the mistake rate stay where they start."""

    def metric(self, positions):
        factor = super().metric(positions).colour(np.eye(positions.shape[1])).T
        factor[-3:] = 0.0
        return Metric(factor)

    def jump(self, positions, current, rng):
        likelihood = self._likelihood(positions)
        self.prior.resample(self.weights(positions), rng)
        return Evaluation(*map(np.add, likelihood, self._prior(positions)))

    def after_jump(self, metric):
        return metric


def told_fit(world, answers, rate, is_dense, rng):
    """The chains start at the truth, so any failure to mix only flatters the limit."""
    design, objectives = Design.of(answers), len(world.weights)
    prior = WeightPrior(CHAINS, objectives, design.typical_length)
    tally = design.tally(answers.counts)[:, None]
    posterior = KnownOffsets(
        design, tally, DensePrior(world, design) if is_dense else prior, rate > 0
    )
    true = (
        to_coordinates(objectives) @ world.weights / np.where(design.per_unit, design.per_unit, 1)
    )
    start = np.r_[true.ravel(), world.alpha, world.beta, np.sqrt(rate / (1 - rate))]
    chains = Chains(posterior, np.tile(start, (CHAINS, 1)), rng)
    chains.warm_up(40)
    draws = np.concatenate([chains.advance() for _ in range(80)])
    weights = to_objectives(objectives) @ posterior.weights(draws) * design.per_unit
    return Model(answers.terms, weights, *draws[:, -3:-1].T, np.zeros(len(draws)))


def told_ratio(name, pairs, rate=0.0):
    kls = []
    for seed in SEEDS:
        world, rng = BENCH.world(name, seed), np.random.default_rng([seed, pairs, 1])
        answers = Teacher(mistake_rate=rate).ask(world, pairs, rng)
        test = world.random_pairs(TEST_PAIRS, rng)
        told = told_fit(world, answers, rate, name != GRID, rng)
        paper = fit_as_published(answers, len(world.weights), seed=seed)
        true, differences = world.probabilities(test), world.differences(test)
        kls.append([divergence(true, model.probabilities(differences)) for model in (told, paper)])
    return np.divide(*np.mean(kls, axis=0))


def root_information(world, count, rng):
    """(pairs, 4, parameters): the gradient of 2√p at the truth, whose square is Fisher's."""
    differences = world.differences(world.random_pairs(count, rng))
    objectives = len(world.weights)
    delta = differences @ world.weights.T

    def roots(nudge):
        alpha, beta = world.alpha + nudge[0], world.beta + nudge[1]
        return 2 * probabilities(delta + nudge[2:], alpha, beta) ** 0.5

    gradient = (
        np.stack([roots(n) - roots(-n) for n in 1e-5 * np.eye(objectives + 2)], axis=2) / 2e-5
    )
    by_weight = gradient[..., 2:, None] * differences[:, None, None]
    return np.concatenate([gradient[..., :2], by_weight.reshape(count, 4, -1)], axis=2)


def information(roots):
    return np.tensordot(roots, roots, ([0, 1], [0, 1]))


def told_worth(world, rng):
    """Choice as in the `active` experiment, but from the true parameters, and judged by them."""
    typical = information(root_information(world, 4_000, rng)) / 4_000
    prior = np.diag(np.r_[0.5, 0.5, np.full(world.weights.size, 1 / world.weights.var())])

    def risk(precision):
        return np.trace(np.linalg.solve(precision, typical))

    def gains(roots, precision):
        moved = roots @ np.linalg.inv(precision)
        noise = np.linalg.inv(np.eye(4) + moved @ roots.mT)
        return (noise * (moved @ typical @ moved.mT)).sum(axis=(1, 2))

    sizes = 50 * 2 ** np.arange(6)
    at_random = [risk(prior + information(root_information(world, n, rng))) for n in sizes]
    precision, worth = prior + information(root_information(world, 50, rng)), {}
    for labels in range(100, 401, 50):
        roots = root_information(world, CANDIDATES, rng)
        roots = roots[np.argsort(-gains(roots, precision))[:300]]
        for _ in range(40):
            best = gains(roots, precision).argmax()
            precision += information(roots[[best]])
            roots = np.delete(roots, best, axis=0)
        precision += information(root_information(world, 10, rng))
        same = np.interp(-np.log(risk(precision)), -np.log(at_random), np.log(sizes))
        worth[labels] = np.exp(same) / labels
    return [worth[labels] for labels in (100, 200, 400)]


if __name__ == "__main__":
    print("Test KL over the paper's method's, told the true prior, α and β:")
    for name in CORRELATED, SMALL:
        print(f"  {name}:", *(f"{told_ratio(name, n):.2f} at {n};" for n in (300, 500, 1_000)))
    print("The same with a fifth of the answers random, told that rate, α and β:")
    print(f"  {GRID}:", *(f"{told_ratio(GRID, n, 0.2):.2f} at {n};" for n in (500, 2_000)))
    print("Random labels that a chosen one is worth at 100, 200 and 400, told every parameter:")
    for name in GRID, CORRELATED, SMALL:
        each = [told_worth(BENCH.world(name, seed), np.random.default_rng(seed)) for seed in SEEDS]
        print(f"  {name}:", np.mean(each, axis=0).round(1))
