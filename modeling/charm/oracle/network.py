"""The oracle's network, in operations that NumPy and torch share: one trains it, one runs it.

Two hidden layers read the inputs. Besides five free logits, they give the weight of each cue of
the history, shared by all five values, and a tilt and a bend along the scale. So "people repeat
themselves when nothing happens" is learned once and not five times. A clip or window that several
people rated has a tilt and a bend of its own. The first axis of every weight is the member of the
ensemble.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from modeling.charm.oracle.history import CUES, SUMMARIES

HIDDEN = 64
EFFECT_GAIN = 8
LAYERS = ("first", "first_bias", "second", "last")  # The other weights are few, and act directly.
_OUTPUTS = 15 + CUES
_SHAPE = np.array([[-2, -1, 0, 1, 2], [1, -0.5, -1, -0.5, 1]], dtype="f")


class Outputs(NamedTuple):
    """What the networks give for some rows.

    (members, 5, rows) for each value: `logits`, `delay`; (members, rows): the other two.
    """

    logits: Any
    delay: Any
    log_delay_spread: Any
    miss_logit: Any


def initial_weights(
    members: int, inputs: int, effects: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    def layer(rows: int, columns: int, gain: float) -> np.ndarray:
        return (rng.standard_normal((members, rows, columns)) * gain / columns**0.5).astype("f")

    return {
        "first": layer(HIDDEN, inputs, 0.7),
        "first_bias": layer(HIDDEN, 1, 0),
        "second": layer(HIDDEN, HIDDEN, 1),
        "last": layer(_OUTPUTS, HIDDEN, 0.1),
        "last_bias": layer(_OUTPUTS, 1, 0),
        "delay": layer(1, SUMMARIES, 0),
        "reward": layer(1, 1, 0),
        "effects": layer(effects + 1, 2, 0),
    }


def fixed_weights(shares: np.ndarray, miss_share: float) -> dict[str, np.ndarray]:
    """What is not trained: with all else at 0, the network gives the study's own shares."""
    base = np.zeros(_OUTPUTS, dtype="f")
    base[:5], base[12] = np.log(shares), np.log(miss_share / (1 - miss_share))
    return {"base": base[:, None], "shape": _SHAPE.T}


def run(weights: Mapping[str, np.ndarray], inputs: np.ndarray, effects: np.ndarray) -> Outputs:
    """In NumPy, on (rows, size) inputs and each one's (rows, 2) places among the effects."""
    return forward(weights, inputs.T, weights["effects"].take(effects, axis=1).sum(axis=2).mT)


def forward(weights: Mapping[str, Any], inputs: Any, effects: Any) -> Outputs:
    """`inputs` is ([members,] size, rows) and `effects` (members, 2, rows), or 0.

    Rows come last since torch is slow along an axis as short as five.
    """
    hidden = (weights["first"] @ inputs + weights["first_bias"]).clip(min=0)
    hidden = hidden + (weights["second"] @ hidden).clip(min=0)
    out = weights["last"] @ hidden + (3 * weights["last_bias"] + weights["base"])
    cues = inputs[..., -5 * CUES :, :].reshape(*inputs.shape[:-2], CUES, 5, -1)
    summaries = inputs[..., -5 * CUES - SUMMARIES : -5 * CUES, :]
    along_scale = weights["shape"] @ (out[:, 13:15] + EFFECT_GAIN * effects)
    by_reward = weights["shape"][:, :1] * (3 * weights["reward"]) * inputs[..., :1, :]
    logits = out[:, :5] + along_scale + by_reward + (out[:, 15:, None] * cues).sum(1)
    delay = 0.3 * out[:, 5:10] + out[:, 10:11] + weights["delay"] @ summaries
    return Outputs(logits, delay, out[:, 11], out[:, 12])
