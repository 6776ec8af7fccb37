"""How good a policy the training loop makes from so many simulated answers.

    python -m tests.benchmarks.training RESULTS.json [ROW...] [--seeds 21 22 23 24 25]

Each run is added to RESULTS.json as it ends, and a second call does only those that are missing.
A score is 0 for random actions, and 1 for the same PPO, steps and seed on the true reward.
"""

import argparse
import json
import os
import tempfile
import time
import warnings
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import moocore
import numpy as np

from app.api import Study
from app.training import simulated_answers
from app.training.learner import PolicyLearner, TrainingReward
from app.training.request import STEPS, front_weights
from app.training.rollouts import Rollouts
from study.clips.recording import make_environment
from study.trials.comparisons import Outcome
from tests.benchmarks.peers import PYTHON, run_peer

EPISODES, FIRST_SEED = 20, 2**32


@dataclass(frozen=True)
class Row:
    """With `sign` −1 the teacher wants episodes over. `shuffled` answers ignore the pair."""

    environment: str
    labels: int
    objectives: int = 1
    steps: int = STEPS
    sign: int = 1
    shuffled: bool = False
    by_imitation: bool = False


ROWS = {
    "pendulum": Row("Pendulum-v1", 100),
    "cartpole": Row("CartPole-v1", 100),
    "pendulum-shuffled": Row("Pendulum-v1", 100, shuffled=True),
    "pole-down": Row("CartPole-v1", 100, sign=-1),
    "acrobot": Row("Acrobot-v1", 200),
    "reacher": Row("Reacher-v5", 200),
    "reacher-shuffled": Row("Reacher-v5", 200, shuffled=True),
    "hopper": Row("mo-hopper-2obj-v5", 500, objectives=2, steps=30_000),
    "treasure": Row("deep-sea-treasure-v0", 500, objectives=2, steps=20_000),
    "pendulum-imitation": Row("Pendulum-v1", 200, by_imitation=True),
    "reacher-imitation": Row("Reacher-v5", 400, by_imitation=True),
}


def random_return(row):
    env, total = make_environment(row.environment, film=False), 0.0
    env.action_space.seed(0)
    for seed in range(EPISODES):
        env.reset(seed=seed)
        is_over = False
        while not is_over:
            _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            total, is_over = total + np.ravel(reward) / EPISODES, terminated or truncated
    return total.tolist()


def final_returns(row, policies):
    """Every policy meets the same episodes, which no run has seen."""
    rollouts = Rollouts(row.environment)
    runs = [rollouts.episodes(policy, EPISODES, FIRST_SEED) for policy in policies]
    rewards = [[np.ravel(step.reward) for episode in run for step in episode] for run in runs]
    return [(np.sum(each, axis=0, dtype=float) / EPISODES).tolist() for each in rewards]


def reference(row, seed):
    make, policies = Rollouts(row.environment).make, []
    paid = TrainingReward(lambda steps: np.array([np.ravel(step.reward) for step in steps]))
    for weights in front_weights(row.objectives):
        learner = PolicyLearner(make, row.environment, weights, row.steps, seed)
        while learner.steps < row.steps:
            learner.update(paid)
        policies.append(learner.policy())
    return final_returns(row, policies)


def untrained(row, seed):
    """The network's best actions before any training, which are near 0."""
    learner = PolicyLearner(Rollouts(row.environment).make, row.environment, (1,), row.steps, seed)
    return final_returns(row, [learner.policy()])


def taught(row, seed):
    began = time.process_time()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        if row.shuffled:
            toss = lambda _, rng: Outcome.LEFT if rng.random() < 0.5 else Outcome.RIGHT  # noqa: E731
            stack.enter_context(patch.object(simulated_answers, "_outcome", toss))
        teacher = "simulated" if row.sign > 0 else lambda _, actions: -np.ones(len(actions))
        environment = row.environment
        if row.objectives > 1:  # Five videos of MuJoCo, drawn in software, take longer than a run.
            environment = partial(make_environment, environment, film=False)
            warnings.filterwarnings("ignore", "The policy has no video")
        study = Study.new(Path(folder, "study"), "train")
        trained = study.train(
            environment, teacher=teacher, labels=row.labels, steps=row.steps, seed=seed
        )
    cpu_s = time.process_time() - began
    return {"returns": final_returns(row, trained.policies), "cpu_s": cpu_s}


def taught_by_imitation(row, seed):
    began = os.times().children_user
    found = run_peer(
        "imitation_training.py",
        environment=row.environment,
        labels=row.labels,
        steps=row.steps,
        seed=seed,
        episode_seeds=FIRST_SEED + np.arange(EPISODES),
    )
    cpu_s = os.times().children_user - began
    return {
        "returns": [[float(found["mean_return"])]],
        "cpu_s": cpu_s,
        "steps": int(found["steps"]),
    }


def score(returns, best, random):
    """For several objectives, the ratio of the hypervolumes above the random policy's returns."""
    if len(random) == 1:
        return (returns[0][0] - random[0]) / (best[0][0] - random[0])
    own, full = (moocore.hypervolume(each, ref=random, maximise=True) for each in (returns, best))
    return own / full


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("rows", nargs="*", help=f"Of {', '.join(ROWS)}.")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(21, 26))
    given = parser.parse_args()
    results = json.loads(given.results.read_text()) if given.results.exists() else {}

    def kept(key, compute, *arguments):
        if key not in results:
            results[key] = compute(*arguments)
            (draft := given.results.with_suffix(".partial")).write_text(json.dumps(results))
            draft.replace(given.results)
        return results[key]

    for name in given.rows or ROWS:
        row, scores = ROWS[name], []
        if row.by_imitation and not PYTHON:
            print(f"{name}: skipped, since ATRIUM_PEER_PYTHON is not set")
            continue
        random = kept(f"random {row.environment}", random_return, row)
        for seed in given.seeds:
            run = kept(
                f"{name} {seed}", taught_by_imitation if row.by_imitation else taught, row, seed
            )
            best = kept(f"reference {row.environment} {seed}", reference, row, seed)
            scores.append(score(run["returns"], best, random))
            print(
                f"  {name}, seed {seed}: {scores[-1]:.2f} in {run['cpu_s']:.0f} CPU s; returns "
                f"{np.round(run['returns'], 1).tolist()}, reference {np.round(best, 1).tolist()}, "
                f"random {np.round(random, 1).tolist()}",
                flush=True,
            )
            if row.shuffled:
                print(f"    with no training: {score(untrained(row, seed), best, random):.2f}")
        print(f"{name}: median {median(scores):.2f}, {min(scores):.2f} to {max(scores):.2f}")


if __name__ == "__main__":
    main()
