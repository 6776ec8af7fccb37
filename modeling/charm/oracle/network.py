"""The oracle's network: its weights, its outputs, and their gradient.

Two hidden layers read the inputs. Besides five free logits, they give the weight of each cue of
the history, shared by all five values, and a tilt and a bend along the scale. So "people repeat
themselves when nothing happens" is learned once and not five times. A clip or window that several
people rated has a tilt and a bend of its own. The first axis of every weight is the member of the
ensemble.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from modeling.charm.oracle.history import CUES, SUMMARIES

HIDDEN = 64
EFFECT_GAIN = 8
LAYERS = ("first", "first_bias", "second", "last")  # The other weights are few, and act directly.
# The last layer's outputs.
_LOGITS, _DELAYS, _PACE, _SPREAD, _MISS = slice(5), slice(5, 10), slice(10, 11), 11, 12
_ALONG_SCALE, _CUE_WEIGHTS, _OUTPUTS = slice(13, 15), slice(15, None), 15 + CUES
_SUMMARY_INPUTS, _CUE_INPUTS = slice(-5 * CUES - SUMMARIES, -5 * CUES), slice(-5 * CUES, None)
_SHAPE = np.array([[-2, -1, 0, 1, 2], [1, -0.5, -1, -0.5, 1]], dtype="f")


class Outputs(NamedTuple):
    """What the networks give for some rows.

    (members, 5, rows) for each value: `logits`, `delay`; (members, rows): the other two.
    """

    logits: np.ndarray
    delay: np.ndarray
    log_delay_spread: np.ndarray
    miss_logit: np.ndarray


class Activations(NamedTuple):
    """What `backward` needs of a pass. The layers are (members, HIDDEN, rows)."""

    inputs: np.ndarray
    first: np.ndarray
    both: np.ndarray  # The first layer plus the second.
    cues: np.ndarray | None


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
    base[_LOGITS], base[_MISS] = np.log(shares), np.log(miss_share / (1 - miss_share))
    return {"base": base[:, None], "shape": _SHAPE.T}


def run(
    weights: Mapping[str, np.ndarray],
    inputs: np.ndarray,
    effects: np.ndarray,
    *,
    history: bool = True,
) -> Outputs:
    """On (rows, size) inputs and each one's (rows, 2) places among the effects."""
    summed = weights["effects"].take(effects, axis=1).sum(axis=2).mT
    return forward(weights, inputs.T, summed, history=history)[0]


def forward(
    weights: Mapping[str, np.ndarray],
    inputs: np.ndarray,
    effects: np.ndarray,
    *,
    history: bool = True,
) -> tuple[Outputs, Activations]:
    """`inputs` is ([members,] size, rows) and `effects` (members, 2, rows).

    Without `history`, the inputs stop short of it, which is as if it were all 0. Rows come last
    since NumPy is slow along an axis as short as five.
    """
    first = weights["first"] @ inputs
    first += weights["first_bias"]
    zeros = np.zeros_like(first[0])  # `maximum` is three times as slow with a number.
    np.maximum(first, zeros, out=first)
    both = weights["second"] @ first
    np.maximum(both, zeros, out=both)
    both += first
    out = weights["last"] @ both
    out += 3 * weights["last_bias"] + weights["base"]
    along_scale = out[:, _ALONG_SCALE] + EFFECT_GAIN * effects
    along_scale[:, :1] += 3 * weights["reward"] * inputs[..., :1, :]
    logits = out[:, _LOGITS] + weights["shape"] @ along_scale
    pace, cues = out[:, _PACE], None
    if history:
        cues = np.ascontiguousarray(inputs[..., _CUE_INPUTS, :])
        cues = cues.reshape(*inputs.shape[:-2], CUES, 5, inputs.shape[-1])
        logits += np.einsum("...cr,...cvr->...vr", out[:, _CUE_WEIGHTS], cues)
        pace = pace + weights["delay"] @ inputs[..., _SUMMARY_INPUTS, :]
    outputs = Outputs(logits, 0.3 * out[:, _DELAYS] + pace, out[:, _SPREAD], out[:, _MISS])
    return outputs, Activations(inputs, first, both, cues)


def backward(
    weights: Mapping[str, np.ndarray],
    seen: Activations,
    by_outputs: Outputs,
    gradient: Mapping[str, np.ndarray],
) -> np.ndarray:
    """From a loss's gradient `by_outputs`, fill in its `gradient` by the weights.

    That by the effects is left out: it is returned for each row, as `forward` takes them.
    """
    inputs, first, both, cues = seen
    by_out = np.zeros((len(first), _OUTPUTS, first.shape[2]), first.dtype)
    by_out[:, _LOGITS], by_out[:, _DELAYS] = by_outputs.logits, 0.3 * by_outputs.delay
    by_out[:, _SPREAD], by_out[:, _MISS] = by_outputs.log_delay_spread, by_outputs.miss_logit
    by_pace = by_outputs.delay.sum(axis=1, keepdims=True, out=by_out[:, _PACE])
    by_scale = np.matmul(weights["shape"].T, by_outputs.logits, out=by_out[:, _ALONG_SCALE])
    if cues is None:
        gradient["delay"].fill(0)
    else:
        np.einsum("...vr,...cvr->...cr", by_outputs.logits, cues, out=by_out[:, _CUE_WEIGHTS])
        np.matmul(by_pace, inputs[..., _SUMMARY_INPUTS, :].mT, out=gradient["delay"])
    np.matmul(3 * by_scale[:, :1], inputs[..., :1, :].mT, out=gradient["reward"])
    ones = np.ones((first.shape[2], 1), first.dtype)  # A product is the quickest sum over rows.
    np.matmul(by_out, 3 * ones, out=gradient["last_bias"])
    np.matmul(by_out, both.mT, out=gradient["last"])
    by_first = weights["last"].mT @ by_out
    by_second = by_first * (both > first)
    np.matmul(by_second, first.mT, out=gradient["second"])
    by_first += weights["second"].mT @ by_second
    by_first *= first > 0
    np.matmul(by_first, ones, out=gradient["first_bias"])
    np.matmul(by_first, inputs.mT, out=gradient["first"])
    return EFFECT_GAIN * by_scale
