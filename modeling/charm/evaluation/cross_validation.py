"""Cross-validating each named model. All that is fitted, scaling too, sees training rows only."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from modeling.charm.evaluation.scores import Predictions, Scores
from modeling.charm.evaluation.splits import Fold, Split
from modeling.charm.fitting import FitProgress, as_part
from modeling.charm.ratings import NO_ANSWER, VALUES, Ratings
from modeling.errors import ModelError


class ModelName(StrEnum):
    """A model of ratings, as `--model` names it."""

    RANDOM = "random"
    MAJORITY = "majority"
    REPEAT_LAST = "repeat_last"
    NEXT_GIVEN_LAST = "next_given_last"
    REWARD_ONLY = "reward_only"
    CHARM = "charm"
    CHARM_SHUFFLED = "charm_shuffled"
    SCENE = "scene"
    ADAPTIVE = "adaptive"


BASELINES = (ModelName.RANDOM, ModelName.MAJORITY, ModelName.REPEAT_LAST, ModelName.NEXT_GIVEN_LAST)
ORACLES = (ModelName.SCENE, ModelName.ADAPTIVE)


def named_model(name: str) -> ModelName:
    try:
        return ModelName(name.lower().replace("-", "_"))
    except ValueError:
        raise ModelError(f"No model is named {name!r}. They are {', '.join(ModelName)}.") from None


@dataclass(frozen=True)
class ModelResult:
    """One model's scores on one split."""

    model: ModelName
    split: Split
    scores: Scores


def cross_validate(
    ratings: Ratings,
    model: ModelName,
    folds: Sequence[Fold],
    seed: int = 0,
    *,
    binary: bool = False,
) -> Generator[FitProgress, None, Predictions]:
    """Each row's prediction from its fold. `binary` picks the two-class version of an MLP."""
    if model in BASELINES:
        return _baseline(ratings, model, folds)
    if model in ORACLES:
        return (yield from _oracle(ratings, folds, seed, model))
    from modeling.charm.paper.model import QuestionnaireUse, cross_validate_mlp  # Loads torch.

    use = {
        ModelName.CHARM: QuestionnaireUse.OWN,
        ModelName.CHARM_SHUFFLED: QuestionnaireUse.SHUFFLED,
    }
    questionnaires = use.get(model, QuestionnaireUse.NONE)
    return (yield from cross_validate_mlp(ratings, folds, questionnaires, seed, binary=binary))


def separate_fits(
    model: ModelName, folds: Sequence[Fold], seed: int
) -> list[tuple[Sequence[Fold], int]]:
    """The folds that are fitted together, with their seed.

    An MLP's folds train as one stack. An oracle's are fitted one by one, on successive seeds.
    """
    if model in ORACLES:
        return [([fold], seed + number) for number, fold in enumerate(folds)]
    return [(folds, seed)]


def _oracle(
    ratings: Ratings, folds: Sequence[Fold], seed: int, model: ModelName
) -> Generator[FitProgress, None, Predictions]:
    from modeling.charm.oracle.training import train_oracle  # Loads torch.

    predictions = Predictions.empty(len(ratings))
    adaptive = model is ModelName.ADAPTIVE
    for number, ([fold], own_seed) in enumerate(separate_fits(model, folds, seed)):
        fitting = train_oracle(ratings.showing_only(fold.train), own_seed, adaptive=adaptive)
        oracle = yield from as_part(fitting, number, len(folds))
        tested = fold.test & ratings.rated
        theirs, rows = ratings.of_people(tested)
        forecast = oracle.forecast(theirs, np.flatnonzero(rows))
        predictions.probabilities[tested] = forecast.probabilities
        predictions.set_delays(tested, forecast.mean_delay, oracle.encoder.delays, ratings)
    return predictions


def _baseline(ratings: Ratings, model: ModelName, folds: Sequence[Fold]) -> Predictions:
    predictions = Predictions.empty(len(ratings), probabilistic=model is not ModelName.REPEAT_LAST)
    for fold in folds:
        known = ratings.showing_only(fold.train)
        # A row for each last answer, and a final one for none, which `NO_ANSWER` indexes.
        table = np.tile(known.shares(), (len(VALUES) + 1, 1))
        if model is ModelName.RANDOM:
            table[:] = 1
        elif model is ModelName.REPEAT_LAST:
            table[:NO_ANSWER] += np.eye(len(VALUES))
        elif model is ModelName.NEXT_GIVEN_LAST:
            np.add.at(table, (known.previous_classes[known.rated], known.classes[known.rated]), 1)
        table /= table.sum(axis=1, keepdims=True)
        predictions.probabilities[fold.test] = table[ratings.previous_classes[fold.test]]
    return predictions
