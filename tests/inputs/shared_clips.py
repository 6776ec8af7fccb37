"""A simulated study whose people share clips, for which R's results are kept as tests."""

from random import Random

import pandas as pd


def shared_clips():
    """36 people rate 3 agents' 12 clips of 2 tasks in 2 conditions, and some leave early.

    It uses `random.random` alone, whose sequence Python keeps from version to version.
    """
    uniform = Random(7).random

    def noise(sd):
        return sd * (sum(uniform() for _ in range(12)) - 6)

    clips = [(f"{a}-{t}-{n}", a, t) for a in "abc" for t in ("lift", "pour") for n in (1, 2)]
    worth = {(clip, c): noise(0.2) for clip, _, _ in clips for c in ("alone", "steered")}
    own = {
        clip: 0.5 * (agent == "a") + 0.3 * (task == "pour") + noise(0.3)
        for clip, agent, task in clips
    }
    rows = []
    for person in range(36):
        condition = ("alone", "steered")[person % 2]
        leniency, liking = (
            noise(0.5),
            {name: noise(0.3) for name in ("a", "b", "c", "lift", "pour")},
        )
        seen = sorted(clips, key=lambda _: uniform())[: 9 if person % 5 else 3]
        for clip, agent, task in seen:
            mean = own[clip] + worth[clip, condition] + leniency + liking[agent] + liking[task]
            for window in range(3):
                value = max(-2, min(2, round(mean + noise(0.6))))
                rows.append((f"p{person}", condition, agent, task, clip, window, value))
    columns = ["participant", "condition", "agent", "task", "clip", "window", "value"]
    return pd.DataFrame(rows, columns=columns)
