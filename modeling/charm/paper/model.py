"""The CHARM paper's oracle: an MLP with one head for the value and one for the delay.

Its loss is class-weighted cross-entropy plus the squared error of the Box-Cox delay. The networks
of all folds are stacked and trained together, which is the same arithmetic in far fewer calls.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.special import softmax

from modeling.charm.descent import BATCH, AdamW, batches, descend
from modeling.charm.evaluation.scores import Predictions
from modeling.charm.evaluation.splits import Fold
from modeling.charm.fitting import FitProgress
from modeling.charm.paper import network
from modeling.charm.ratings import Ratings
from modeling.charm.scaling import DelayScale, Standardizer

HIDDEN = (128, 64)
RATE = 1e-2
# The reward is one input among 29, and at their scale the network is slow to tell its levels apart.
REWARD_GAIN = 4
_SIGNS = np.array([[0.5, 0.5, 0, 0, 0], [0, 0, 0, 0.5, 0.5]])
_FEWEST_STEPS = 50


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


def schedule(use: QuestionnaireUse, rows: int) -> tuple[int, float]:
    """The number of steps to train for, and Adam's weight decay.

    Nothing else keeps the MLP from overfitting: trained for longer, it is too sure of new people.
    """
    epoch = rows / BATCH
    if use is QuestionnaireUse.NONE:  # A curve in one input soon settles, however many the rows.
        steps, decay = min(30 * epoch, 400), 0.0
    else:
        steps, decay = min(14 * epoch, 8 * rows**0.5, 1000), 0.05
    return int(max(steps, _FEWEST_STEPS)), decay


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
    weights = np.array([class_weights(s.labels[s.train], classes) for s in sets], dtype="f")
    sizes = [int(s.train.sum()) for s in sets]
    labels = np.concatenate([s.labels[s.train] for s in sets])
    initial = network.initial_weights(
        len(sets), (sets[0].inputs.shape[1], *HIDDEN, classes + 1), rng
    )
    loss = network.Loss(
        initial,
        np.concatenate([s.inputs[s.train] for s in sets]),
        labels,
        weights[np.repeat(np.arange(len(sets)), sizes), labels],
        np.concatenate([s.delays[s.train] for s in sets]),
    )
    steps, decay = schedule(use, max(sizes))
    optimiser = AdamW(initial, dict.fromkeys(initial, decay))
    own_rows = np.split(np.arange(sum(sizes)), np.cumsum(sizes[:-1], dtype=int))
    trained = yield from descend(optimiser, loss, batches(own_rows, steps, rng), RATE)

    predictions = Predictions.empty(len(ratings))
    for n, held in enumerate(sets):
        own = {name: layer[n] for name, layer in trained.items()}
        out = network.run(own, held.inputs[held.test]).astype(float)
        # The class weights tilt the logits towards rare answers by exactly their logarithm.
        chances = softmax(out[:, :-1] - np.log(weights[n]), axis=1)
        predictions.probabilities[held.test] = chances @ _SIGNS if binary else chances
        predictions.set_delays(held.test, out[:, -1], held.delay_scale, ratings)
    return predictions
