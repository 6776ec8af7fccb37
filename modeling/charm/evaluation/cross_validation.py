"""Cross-validating each named model. All that is fitted, scaling too, sees training rows only."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from modeling.charm.evaluation.scores import Predictions, Scores
from modeling.charm.evaluation.splits import Fold, Split
from modeling.charm.fitting import FitProgress, as_part
from modeling.charm.oracle.training import OracleTrainer
from modeling.charm.paper.model import QuestionnaireUse, cross_validate_mlp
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


def fit_together(
    ratings: Ratings, models: Sequence[ModelName], folds: Sequence[Fold], seed: int
) -> list[Generator[FitProgress, None, Predictions]]:
    """Each model's part of a cross-validation, on one of its `separate_fits`.

    The oracles share the work of making their fold ready.
    """
    if not set(models) <= set(ORACLES):
        return [cross_validate(ratings, model, folds, seed) for model in models]
    [fold] = folds
    trainer = OracleTrainer(ratings.showing_only(fold.train), seed)
    tested = fold.test & ratings.rated
    theirs, rows = ratings.of_people(tested)

    def fit(model: ModelName) -> Generator[FitProgress, None, Predictions]:
        oracle = yield from trainer.fit(adaptive=model is ModelName.ADAPTIVE)
        forecast = oracle.forecast(theirs, np.flatnonzero(rows))
        predictions = Predictions.empty(len(ratings))
        predictions.probabilities[tested] = forecast.probabilities
        predictions.set_delays(tested, forecast.mean_delay, oracle.encoder.delays, ratings)
        return predictions

    return [fit(model) for model in models]


def _oracle(
    ratings: Ratings, folds: Sequence[Fold], seed: int, model: ModelName
) -> Generator[FitProgress, None, Predictions]:
    whole = Predictions.empty(len(ratings))
    for number, (own, own_seed) in enumerate(separate_fits(model, folds, seed)):
        [fitting] = fit_together(ratings, [model], own, own_seed)
        whole = whole.joined((yield from as_part(fitting, number, len(folds))))
    return whole


def _baseline(ratings: Ratings, model: ModelName, folds: Sequence[Fold]) -> Predictions:
    predictions = Predictions.empty(len(ratings), probabilistic=model is not ModelName.REPEAT_LAST)
    for fold in folds:
        known = fold.train & ratings.rated
        # A row for each last answer, and a final one for none, which `NO_ANSWER` indexes.
        table = np.tile(ratings.shares(known), (len(VALUES) + 1, 1))
        if model is ModelName.RANDOM:
            table[:] = 1
        elif model is ModelName.REPEAT_LAST:
            table[:NO_ANSWER] += np.eye(len(VALUES))
        elif model is ModelName.NEXT_GIVEN_LAST:
            np.add.at(table, (ratings.latest_among(fold.train)[known], ratings.classes[known]), 1)
        table /= table.sum(axis=1, keepdims=True)
        predictions.probabilities[fold.test] = table[ratings.previous_classes[fold.test]]
    return predictions
