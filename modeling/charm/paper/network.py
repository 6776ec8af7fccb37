"""The paper's MLP and the gradient of its loss, for a stack of networks.

A layer is (networks, outputs, inputs + 1). Its last column is the bias, and whatever it reads ends
in a row of ones. The last layer gives a logit for each class, and then the delay.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from modeling.charm.descent import BATCH, Weights

LAYERS = ("first", "second", "last")
# A chance below exp(-30) changes nothing, and products of such chances are subnormal and slow.
_LOWEST_LOGIT = -30


def initial_weights(networks: int, sizes: Sequence[int], rng: np.random.Generator) -> Weights:
    """Drawn as `torch.nn.Linear` draws them."""

    def layer(inputs: int, outputs: int) -> np.ndarray:
        parts = [rng.uniform(-1, 1, (networks, outputs, size)) for size in (inputs, 1)]
        return (np.concatenate(parts, axis=2) / inputs**0.5).astype("f")

    return {name: layer(*pair) for name, pair in zip(LAYERS, pairwise(sizes), strict=True)}


def run(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    """One network's (rows, outputs) for (rows, size) inputs."""
    for name in LAYERS:
        outputs = inputs @ weights[name][:, :-1].T + weights[name][:, -1]
        inputs = np.maximum(outputs, 0)
    return outputs


class Loss:
    """Class-weighted cross-entropy plus the delay's squared error, averaged over the networks.

    For each training row: `inputs` (rows, size), `labels`, `row_weights`, and `delays` or NaN.
    """

    def __init__(
        self,
        weights: Weights,
        inputs: np.ndarray,
        labels: np.ndarray,
        row_weights: np.ndarray,
        delays: np.ndarray,
    ) -> None:
        networks, outputs, _ = weights["last"].shape
        self._inputs = np.pad(inputs, ((0, 0), (0, 1)), constant_values=1)
        given = labels[:, None] == np.arange(outputs - 1)
        targets = [given, np.nan_to_num(delays), np.isfinite(delays), row_weights]
        self._targets = np.column_stack(targets).astype("f")
        shapes = [(networks, weights[name].shape[2], BATCH) for name in LAYERS[1:]]
        self._hidden = [np.ones(shape, "f") for shape in shapes]
        # `maximum` is three times as fast with an array as with a number.
        self._zeros = [np.zeros(shape[1:], "f") for shape in shapes]
        self._by_hidden = [np.zeros(shape, "f") for shape in shapes]

    def __call__(self, weights: Weights, rows: np.ndarray, gradient: Weights) -> float:
        """A `Backpropagation` on (networks, BATCH) `rows`."""
        read = [self._inputs.take(rows, axis=0).mT, *self._hidden]
        for n, name in enumerate(LAYERS[:-1]):
            np.matmul(weights[name], read[n], out=read[n + 1][:, :-1])
            np.maximum(read[n + 1], self._zeros[n], out=read[n + 1])
        by_output = weights["last"] @ read[-1]
        loss = self._compare(by_output, rows)
        for n in (2, 1):
            np.matmul(by_output, read[n].mT, out=gradient[LAYERS[n]])
            by_hidden = self._by_hidden[n - 1]
            np.matmul(weights[LAYERS[n]][..., :-1].mT, by_output, out=by_hidden[:, :-1])
            by_hidden *= read[n] > 0
            by_output = by_hidden[:, :-1]
        np.matmul(by_output, read[0].mT, out=gradient["first"])
        return loss

    def _compare(self, outputs: np.ndarray, rows: np.ndarray) -> float:
        """The loss. `outputs` become its gradient with respect to them."""
        targets = np.ascontiguousarray(self._targets.take(rows, axis=0).mT)
        given, delay, timed, weight = (
            targets[:, :-3],
            targets[:, -3],
            targets[:, -2],
            targets[:, -1:],
        )
        logits, error = outputs[:, :-1], outputs[:, -1]
        weight /= len(rows) * weight.sum(axis=2, keepdims=True)
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(logits, _LOWEST_LOGIT))
        total = odds.sum(axis=1, keepdims=True)
        error -= delay
        error *= timed
        loss = np.vdot(np.log(total) - logits, given * weight) + np.vdot(error, error) / rows.size
        np.multiply(odds / total - given, weight, out=logits)
        error *= 2 / rows.size
        return float(loss)
