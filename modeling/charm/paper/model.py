"""The CHARM paper's oracle: an MLP with one head for the value and one for the delay.

Its loss is class-weighted cross-entropy plus the squared error of the Box-Cox delay. The networks
of all folds are stacked and trained together, which is the same arithmetic in far fewer calls.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from modeling.charm.descent import BATCH, batches, descend
from modeling.charm.evaluation.scores import Predictions
from modeling.charm.evaluation.splits import Fold
from modeling.charm.fitting import FitProgress
from modeling.charm.ratings import Ratings
from modeling.charm.scaling import DelayScale, Standardizer

HIDDEN = (128, 64)
EPOCHS = 30
RATE = 1e-2
# The reward is one input among 29, and at their scale the network is slow to tell its levels apart.
REWARD_GAIN = 4
_FEWEST_STEPS, _MOST_STEPS = 50, 1000


class QuestionnaireUse(Enum):
    """Whose questionnaire the paper's MLP is given."""

    NONE = auto()
    OWN = auto()
    SHUFFLED = auto()  # Dealt to the wrong people, afresh in each fold.


@dataclass(frozen=True)
class Examples:
    """One fold's `inputs` (rows, size), `labels` and Box-Cox `delays`, scaled on its `train`."""

    inputs: np.ndarray
    labels: np.ndarray
    delays: np.ndarray
    train: np.ndarray
    test: np.ndarray
    delay_scale: DelayScale


def examples(
    ratings: Ratings, fold: Fold, use: QuestionnaireUse, rng: np.random.Generator, *, binary: bool
) -> Examples:
    """The binary version drops the zeros, and has one class for each sign."""
    rated = ratings.rated & ((ratings.classes != 2) | (not binary))
    train = fold.train & rated
    inputs = ratings.scenes.reindex(columns=["reward"]).to_numpy(dtype=float)
    if use is not QuestionnaireUse.NONE:
        people = np.arange(len(ratings.people))
        if use is QuestionnaireUse.SHUFFLED:
            order = rng.permutation(people)
            people[order] = np.roll(order, 1)
        inputs = np.hstack([inputs, ratings.questionnaires[people[ratings.person]]])
    scale = DelayScale.fit(ratings.delays_s[train])
    labels = (ratings.classes > 2).astype(int) if binary else ratings.classes
    scaled = Standardizer.fit(inputs[train])(inputs).astype("f")
    scaled[:, 0] *= REWARD_GAIN
    return Examples(scaled, labels, scale(ratings.delays_s), train, fold.test & rated, scale)


def class_weights(labels: np.ndarray, classes: int) -> np.ndarray:
    counts = np.bincount(labels, minlength=classes) + 0.5
    return counts.mean() / counts


def cross_validate_mlp(
    ratings: Ratings,
    folds: Sequence[Fold],
    use: QuestionnaireUse,
    seed: int,
    *,
    binary: bool = False,
) -> Generator[FitProgress, None, Predictions]:
    rng, classes = np.random.default_rng(seed), 2 if binary else 5
    sets = [examples(ratings, fold, use, rng, binary=binary) for fold in folds]
    inputs = torch.tensor(np.concatenate([s.inputs[s.train] for s in sets]))
    labels = torch.tensor(np.concatenate([s.labels[s.train] for s in sets]))
    delays = torch.tensor(np.concatenate([s.delays[s.train] for s in sets])).float()
    timed, delays = ~delays.isnan(), delays.nan_to_num()
    weights = np.array([class_weights(s.labels[s.train], classes) for s in sets], dtype="f")
    sizes = [int(s.train.sum()) for s in sets]
    row_weights = torch.tensor(weights[np.repeat(np.arange(len(sets)), sizes), labels.numpy()])
    layers = _layers(len(sets), (inputs.shape[1], *HIDDEN, classes + 1), rng)

    def loss(rows: torch.Tensor) -> torch.Tensor:
        seen = inputs.index_select(0, rows.flatten()).view(len(sets), BATCH, -1)
        logits, delay = _forward(layers, seen.mT).split([classes, 1], dim=1)
        weight, error = row_weights[rows], (delay[:, 0] - delays[rows]) * timed[rows]
        value = cross_entropy(logits, labels[rows], reduction="none") * weight
        return (value.sum(1) / weight.sum(1)).mean() + error.square().mean()

    steps = int(np.clip(EPOCHS * max(sizes) / BATCH, _FEWEST_STEPS, _MOST_STEPS))
    own_rows = np.split(np.arange(sum(sizes)), np.cumsum(sizes[:-1], dtype=int))
    optimiser = torch.optim.Adam([t for layer in layers for t in layer], fused=True)
    yield from descend(optimiser, loss, batches(own_rows, steps, rng), RATE)

    predictions = Predictions.empty(len(ratings))
    for n, held in enumerate(sets):
        own = [(weight[n : n + 1].detach(), bias[n : n + 1].detach()) for weight, bias in layers]
        out = _forward(own, torch.tensor(held.inputs[held.test]).T[None])[0].T.double()
        # The class weights tilt the logits towards rare answers by exactly their logarithm.
        chances = (out[:, :-1] - torch.tensor(np.log(weights[n]))).softmax(1).numpy()
        predictions.probabilities[held.test] = chances @ _SIGNS if binary else chances
        predictions.set_delays(held.test, out[:, -1].numpy(), held.delay_scale, ratings)
    return predictions


_SIGNS = np.array([[0.5, 0.5, 0, 0, 0], [0, 0, 0, 0.5, 0.5]])
Layers = list[tuple[torch.Tensor, torch.Tensor]]


def _layers(networks: int, sizes: Sequence[int], rng: np.random.Generator) -> Layers:
    """Drawn as `torch.nn.Linear` draws them."""

    def drawn(inputs: int, *shape: int) -> torch.Tensor:
        values = rng.uniform(-1, 1, (networks, *shape)) / inputs**0.5
        return torch.tensor(values, dtype=torch.float32, requires_grad=True)

    return [(drawn(a, b, a), drawn(a, b, 1)) for a, b in pairwise(sizes)]


def _forward(layers: Layers, columns: torch.Tensor) -> torch.Tensor:
    """(networks, size, rows) in and out."""
    for weight, bias in layers[:-1]:
        columns = torch.baddbmm(bias, weight, columns).relu_()
    return torch.baddbmm(layers[-1][1], layers[-1][0], columns)
