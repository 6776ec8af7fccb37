"""Simulated raters with known habits, and a small checkout in the published CHARM layout."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from modeling.charm.oracle.scenes import Scene, Window
from modeling.charm.ratings import Question, Ratings

QUESTIONS = tuple(
    Question(f"Q{n + 1}", f"domain{n // 3}", f"domain{n // 3}", n % 3 == 2, f"Item {n + 1}")
    for n in range(12)
)


def motion(rng, merit, objects=2, steps=30):
    """A window whose reward follows `merit`, and in which an object is carried if that is high."""
    hand = np.cumsum(rng.normal(0, 0.004, (steps, 3)), axis=0)
    places = np.tile(np.arange(objects)[:, None] * [0.1, 0, 0], (steps, 1, 1))
    places[:, 0] += hand * (merit > 0)
    seen = {"robot0_eef_pos": hand, "object_positions": places}
    return Window(merit + rng.normal(0, 0.1, steps), rng.normal(0, 0.3, (steps, 7)), seen)


def planted(people=30, windows=20, seed=0, traits=0.0, clips=None, rewarded=True, tasks=("a",)):
    """Each person rates two rollouts. Their own leniency, and a mood that lingers, move ratings.

    `traits` is the share of leniency's variance that the first domain explains. With `clips`,
    people share that many rollouts; otherwise each is seen once.
    """
    rng = np.random.default_rng(seed)
    scales = rng.normal(size=(people, 4))
    signs = np.array([-1 if question.reversed else 1 for question in QUESTIONS])
    answers = 3 + signs * (scales.repeat(3, axis=1) + rng.normal(0, 0.4, (people, 12)))
    leniency = 0.8 * (traits**0.5 * scales[:, 0] + (1 - traits) ** 0.5 * rng.normal(size=people))
    person = np.arange(people).repeat(windows)
    rollout, window = np.divmod(np.arange(len(person)), windows // 2)
    clip = (rollout + rollout // (2 * clips)) % clips if clips else rollout
    merit = rng.normal(size=(clip.max() + 1, windows))[clip, window]
    mood = pd.Series(rng.normal(0, 1, len(person))).ewm(alpha=0.3).mean().to_numpy()
    value = np.searchsorted([-1.5, -0.8, -0.2, 0.8], merit + leniency[person] + mood) - 2.0
    missed = rng.random(len(person)) < 0.05
    delay_s = rng.lognormal(rng.normal(0, 0.4, people)[person], 0.3)
    reward = merit if rewarded else np.nan
    prompts = pd.DataFrame(
        {
            "participant": [f"p{n}" for n in person],
            "task": np.array(tasks, dtype=object)[clip % len(tasks)],
            "clip": [f"c{n}" for n in clip],
            "window": window,
            "value": np.where(missed, np.nan, value),
            "delay_s": np.where(missed, np.nan, delay_s),
            "reward": 30 * reward,
            "missed": missed,
            "counted": True,
        }
    )
    scenes = pd.DataFrame({"reward": reward, "window": np.log1p(window)})
    table = pd.DataFrame(
        answers.round().clip(1, 5), [f"p{n}" for n in range(people)], [q.name for q in QUESTIONS]
    )
    return Ratings(prompts, scenes, table, QUESTIONS)


def filmed(ratings, seed=0, objects=None):
    """The ratings with whole scenes, and the `Window` behind each row. `objects` is by task."""
    rng, scene, windows, measures = np.random.default_rng(seed), Scene(), [], []
    for merit, task, starts in zip(
        ratings.scenes["reward"], ratings.tasks, ratings.starts_rollout, strict=True
    ):
        windows.append(motion(rng, merit, (objects or {}).get(task, 2)))
        scene = (Scene() if starts else scene).then(windows[-1])
        measures.append(scene.measures)
    return replace(ratings, scenes=pd.DataFrame(measures)), windows


def with_values(ratings, values):
    return replace(ratings, prompts=ratings.prompts.assign(value=values))


def write_checkout(root, people=3, task="nut_assembly_d0", size=28):
    """Each rollout has two full windows, of which the second timed out, and a last of one step.

    Agent `optimal` goes first and succeeds. Person n answers n to every item, and rates n − 2.
    """
    rng, seq = np.random.default_rng(0), [0] * 30 + [1] * 30 + [2]
    for number in range(1, people + 1):
        for order, agent in enumerate(("optimal", "dummy")):
            folder = root / "data" / f"exp_{number:02}" / task / f"agent_{agent}"
            folder.mkdir(parents=True)
            start = 1_725_000_000 + 1000 * number + 100 * order
            headers = [{"seq": s, "stamp": start + step / 20} for step, s in enumerate(seq)]
            path = np.linspace(0, 1, len(seq))[:, None] + rng.normal(
                0, 0.02 + order, (len(seq), size)
            )
            files = {
                "hf": [
                    {"header": headers[at], "value": number - 2, "delay": 1.5} for at in (29, 60)
                ],
                "env_stat": [
                    {
                        "header": header,
                        "action": [0.0] * 7,
                        "reward": float(header["seq"] == 2 and not order),
                    }
                    for header in headers
                ],
                "low_dimension_obs": [
                    {
                        "header": header,
                        "object": row,
                        "robot0_eef_pos": row[:3],
                        "robot0_eef_quat": [0, 0, 0, 1],
                        "robot0_gripper_qpos": [0.02, -0.02],
                        "robot0_joint_pos": row[:7],
                    }
                    for header, row in zip(headers, path.tolist(), strict=True)
                ],
            }
            for name, rows in files.items():
                (folder / f"{name}.json").write_text(json.dumps(rows))
    items = [f"Q{n} " for n in range(1, 29)]
    lines = [
        ["StartDate", "IPAddress", "RecipientEmail", *items],
        ["Start Date", "IP Address", "Recipient Email", *['"An item\non two lines"'] * 28],
        [f'"{{""ImportId"":""{n}""}}"' for n in range(31)],
        *(
            ["2024-09-04 14:08:15", "192.0.2.7", "someone@example.org", *[str(n)] * 28]
            for n in range(1, people + 2)
        ),
    ]
    (root / "questionnaire_response.csv").write_text("\n".join(map(",".join, lines)))
    return root
