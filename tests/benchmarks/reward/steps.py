"""A reward from raw steps, beside imitation's on the same labels.

Run as `python -m tests.benchmarks.reward.steps [TASK...]`. It needs the `sim` extra, and for
imitation a peer environment: see `peers`. Each figure is Pearson's r with the true reward of each
step, on held-out rollouts of random policies.
"""

import sys
import time

import gymnasium
import numpy as np
from scipy.special import expit

from modeling.reward import Answers, fit_reward
from tests.benchmarks import peers

STEPS, SEGMENTS, TEST_SEGMENTS, SLOPE = 50, 400, 60, 3
SEEDS, PEER_SEEDS = (1_000, 1_001, 1_002), 1
# An environment, and a reward of its observations and actions in place of its own.
TASKS = {
    "Pendulum": ("Pendulum-v1", None),
    "Reacher": ("Reacher-v5", None),
    "HalfCheetah": ("HalfCheetah-v5", None),
    "Swimmer": ("Swimmer-v5", None),
    "distance": ("Pusher-v5", lambda o, a: -np.linalg.norm(o[..., 14:17] - o[..., 17:20], axis=-1)),
    "push": ("HalfCheetah-v5", lambda o, a: o[..., 8] * a[..., 0]),
}


def segments(name, true_reward, count, rng):
    """Observations, actions and rewards (count, STEPS, ...), with a new policy each episode."""
    env, found = gymnasium.make(name), []
    space = env.action_space
    while len(found) < count:
        observation, _ = env.reset(seed=int(rng.integers(2**31)))
        lean, noise = rng.uniform(-0.5, 0.5, space.shape), rng.uniform(0.1, 1.0)
        steps, is_over = [], False
        while not is_over and len(steps) < 4 * STEPS:
            action = (lean + noise * rng.normal(size=space.shape)).clip(-1, 1) * space.high
            after, reward, terminated, truncated, _ = env.step(action)
            steps.append((observation, action, reward))
            observation, is_over = after, terminated or truncated
        for start in range(0, len(steps) - STEPS + 1, STEPS):
            found.append(
                [np.array(part) for part in zip(*steps[start : start + STEPS], strict=True)]
            )
    observations, actions, rewards = (np.array(part) for part in zip(*found[:count], strict=True))
    return observations, actions, true_reward(observations, actions) if true_reward else rewards


def labels(rewards, count, rng):
    """Pairs, and whether the left won, from a Bradley-Terry teacher."""
    returns = rewards.sum(axis=1)
    pairs = np.array([rng.choice(len(returns), 2, replace=False) for _ in range(count)])
    lead = SLOPE * (returns[pairs[:, 0]] - returns[pairs[:, 1]]) / returns.std()
    return pairs, rng.random(count) < expit(lead)


def fitted(observations, actions, pairs, left_won):
    left, right = ([(observations[i], actions[i]) for i in side] for side in pairs.T)
    return fit_reward(Answers.of_steps(left, right, np.where(left_won, "left", "right")), 1)


def measure(task, counts=(50, 100, 200)):
    ours, theirs, seconds = {count: [] for count in counts}, [], []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        observations, actions, rewards = segments(*TASKS[task], SEGMENTS, rng)
        *test, truth = map(np.concatenate, segments(*TASKS[task], TEST_SEGMENTS, rng))
        pairs, left_won = labels(rewards, 400, rng)
        for count, found in ours.items():
            start = time.process_time()
            reward = fitted(observations, actions, pairs[:count], left_won[:count])
            seconds.append(time.process_time() - start)
            found.append(np.corrcoef(reward.of_steps(*test)[:, 0], truth)[0, 1])
        if peers.PYTHON and len(theirs) < PEER_SEEDS:
            peer = peers.run_peer(
                "imitation_reward.py",
                observations=observations,
                actions=actions,
                pairs=pairs,
                left_won=left_won,
                test_observations=test[0],
                test_actions=test[1],
                seed=seed,
            )
            each = np.corrcoef(peer["rewards"], truth)[-1, :-1]
            theirs.append(f"{each.max():.2f} (epoch {peer['epochs'][each.argmax()]})")
    said = "; ".join(f"{n} labels {np.mean(r):.2f} {np.round(r, 2)}" for n, r in ours.items())
    print(f"{task}: {said}; {np.mean(seconds):.1f} CPU s a fit", flush=True)
    if theirs:
        print(f"  imitation, 400 labels, at its best: {', '.join(theirs)}", flush=True)


if __name__ == "__main__":
    for task in sys.argv[1:] or TASKS:
        measure(task)
