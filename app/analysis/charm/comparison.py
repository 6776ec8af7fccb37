"""Every model on every split, drawn as the results come in."""

from collections.abc import Collection, Generator, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np

from app.analysis.charm.wording import interval, number, spaced
from app.analysis.findings import (
    Axis,
    Figure,
    Finding,
    Mark,
    Progress,
    Role,
    Series,
    Statement,
    Table,
)
from modeling.charm.evaluation.cross_validation import (
    BASELINES,
    ORACLES,
    ModelName,
    ModelResult,
    cross_validate,
)
from modeling.charm.evaluation.parallel_folds import cross_validations, starting_workers
from modeling.charm.evaluation.scores import Predictions, score
from modeling.charm.evaluation.splits import Fold, Split, clips_repeat, make_folds
from modeling.charm.fitting import FitProgress, finish, relay
from modeling.charm.ratings import Ratings
from study.system.processes import become_background_worker

MOST_RATINGS = 20_000
_SPLIT_NAMES = {
    Split.ROWS: "known people (rows)",
    Split.PARTICIPANTS: "new people (participants)",
    Split.UNSEEN: "new people and rollouts (unseen)",
}
_GOES_BY = {
    ModelName.NEXT_GIVEN_LAST: "goes by what usually follows the person's last rating",
    ModelName.REWARD_ONLY: "by the reward",
    ModelName.CHARM: "by the reward and the questionnaire",
    ModelName.CHARM_SHUFFLED: "by the reward and somebody else's questionnaire",
    ModelName.SCENE: "by the rollout so far and the questionnaire",
    ModelName.ADAPTIVE: "by the rollout, the questionnaire and the person's earlier answers",
}
_ORDER = (
    *BASELINES,
    ModelName.ADAPTIVE,
    ModelName.SCENE,  # It is fitted with `adaptive`.
    ModelName.CHARM,
    ModelName.CHARM_SHUFFLED,
    ModelName.REWARD_ONLY,
)


def applicable(ratings: Ratings) -> list[ModelName]:
    """The models that have something to learn from."""
    lacking = set()
    if not np.isfinite(ratings.questionnaires).any():
        lacking |= {ModelName.CHARM, ModelName.CHARM_SHUFFLED}
    if ratings.prompts["reward"][ratings.rated].isna().all():
        lacking.add(ModelName.REWARD_ONLY)
    return [model for model in ModelName if model not in lacking]


@dataclass
class ModelComparison:
    """The cross-validation of every model on every split.

    `ratings` is what is cross-validated: a sample of whole people, in a very large study.

    `earlier` results, from when the study was smaller, stand in until each is replaced.
    """

    ratings: Ratings
    models: list[ModelName]
    folds: dict[Split, list[Fold]]
    seed: int
    sampled: bool
    earlier: dict[tuple[ModelName, Split], ModelResult] = field(default_factory=dict)
    results: dict[tuple[ModelName, Split], ModelResult] = field(default_factory=dict)
    _curves: dict[ModelName, Series] = field(default_factory=dict)

    @classmethod
    def of(cls, ratings: Ratings, seed: int, only: Collection[ModelName] = ()) -> "ModelComparison":
        models = [m for m in applicable(ratings) if not only or m in only or m in BASELINES]
        everyone, ratings = (
            ratings,
            ratings.sample_people(MOST_RATINGS, np.random.default_rng(seed)),
        )
        splits = list(Split) if clips_repeat(ratings) else [Split.ROWS, Split.PARTICIPANTS]
        folds = {split: made for split in splits if (made := make_folds(ratings, split, seed))}
        return cls(ratings, models, folds, seed, ratings is not everyone)

    @property
    def remaining(self) -> list[tuple[ModelName, Split]]:
        pairs = ((model, split) for model in _ORDER for split in self.folds)
        return [pair for pair in pairs if pair[0] in self.models and pair not in self.results]

    def add_scenes(self, ratings: Ratings) -> None:
        """Take the scenes of the ratings that this was made from, which are slower to read."""
        self.ratings = ratings.take(
            ratings.prompts["participant"].isin(self.ratings.people).to_numpy()
        )

    def run_baselines(self) -> None:
        for model, split in self.remaining:
            if model in BASELINES:
                finish(self.fit(model, split))

    def preparing(self) -> AbstractContextManager[None]:
        """Meanwhile the workers that `run` will need are started, on the other cores."""
        return starting_workers(become_background_worker) if self.remaining else nullcontext()

    def run(self) -> Iterator[Finding]:
        """Fit all that is still to do."""
        self.run_baselines()
        remaining = self.remaining
        wanted = [(model, self.folds[split]) for model, split in remaining]
        fittings = cross_validations(self.ratings, wanted, self.seed, become_background_worker)
        for fitting, (model, split) in zip(fittings, remaining, strict=True):
            yield from self._follow(fitting, model, split)
            yield from self.findings()

    def fit(self, model: ModelName, split: Split) -> Generator[Finding, None, Predictions]:
        fitting = cross_validate(self.ratings, model, self.folds[split], self.seed)
        return self._follow(fitting, model, split)

    def _follow(
        self, fitting: Generator[FitProgress, None, Predictions], model: ModelName, split: Split
    ) -> Generator[Finding, None, Predictions]:
        learners = sum(m not in BASELINES for m in self.models) * len(self.folds)
        done = learners - sum(m not in BASELINES for m, _ in self.remaining)
        steps: list[FitProgress] = []

        def report(step: FitProgress) -> Iterator[Finding]:
            steps.append(step)
            self._curves[model] = _loss_curve(model, steps)
            yield Progress((done + step.fraction) / learners, f"Fitting {model} on {split}")
            yield self._loss_figure()

        predictions = yield from relay(fitting, report)
        self.results[model, split] = ModelResult(model, split, score(self.ratings, predictions))
        return predictions

    def best_oracle(self) -> ModelName:
        """Of the two that can be saved, the one with the lower log loss on new people."""
        losses = {
            model: result.scores.log_loss.value
            for model in ORACLES
            if (result := self.results.get((model, Split.PARTICIPANTS))) and result.scores.log_loss
        }
        return min(losses, key=losses.__getitem__, default=ModelName.ADAPTIVE)

    def in_order(self) -> list[ModelResult]:
        known = self.earlier | self.results
        return [known[m, s] for s in self.folds for m in self.models if (m, s) in known]

    def findings(self) -> Iterator[Finding]:
        yield self._result()
        yield self._accuracy_figure()
        yield self._loss_figure()
        yield self.table()

    def table(self) -> Table:
        stale = self.earlier and self.remaining
        return Table(
            "charm.models",
            "Oracles on held-out ratings",
            f"Cross-validated on {self.ratings.rated.sum():,} ratings, with 95% intervals that "
            "resample people. “rows” is the paper's split, in which a model has met the person; "
            "“participants” says how it does on someone new"
            + (", and “unseen” on a new rollout too. " if Split.UNSEEN in self.folds else ". ")
            + "Lower log loss and calibration error are better. "
            + "; ".join(f"“{m}” {_GOES_BY[m]}" for m in self.models if m in _GOES_BY)
            + "."
            + (" Some rows are from fewer ratings, and are being refitted." if stale else ""),
            [
                "Split",
                "Model",
                "Five-point (%)",
                "Binary (%)",
                "Log loss (nats)",
                "Delay R²",
                "Calibration error",
            ],
            [table_row(result) for result in self.in_order()],
            detail=True,
        )

    def _result(self) -> Statement:
        text = f"Models that predict a rating are tested on {self.ratings.rated.sum():,} ratings."
        scores = {r.model: r.scores for r in self.results.values() if r.split is Split.PARTICIPANTS}
        if ModelName.ADAPTIVE in scores:
            adaptive, last, majority = (
                scores[model].accuracy
                for model in (ModelName.ADAPTIVE, ModelName.REPEAT_LAST, ModelName.MAJORITY)
            )
            if adaptive and last and majority:
                text = (
                    "A model that sees the clip and a person's earlier answers predicts "
                    f"{adaptive.value:.1%} of a new person's ratings exactly (95% interval "
                    f"{adaptive.low:.1%} to {adaptive.high:.1%}, from "
                    f"{self.ratings.rated.sum():,} ratings). Simply repeating their last rating "
                    f"gets {last.value:.1%}, and always giving the commonest {majority.value:.1%}."
                )
        return Statement("charm.result", Role.RESULT, text)

    def _accuracy_figure(self) -> Figure:
        series, wanted = [], len(self.models) * len(self.folds)
        for split in self.folds:
            own = [(r.model, r.scores.accuracy) for r in self.in_order() if r.split is split]
            rows = [
                (self.models.index(m), 100 * e.value, 100 * e.low, 100 * e.high)
                for m, e in own
                if e
            ]
            x, y, low, high = np.reshape(rows, (-1, 4)).T.tolist()
            series.append(
                Series(_SPLIT_NAMES[split], Mark.BARS, x, y, low, high, list(Split).index(split))
            )
        return Figure(
            "charm.accuracy",
            "Five-point accuracy",
            "How often the predicted rating is the one given. "
            "Held-out ratings, with 95% intervals that resample people. A gain that "
            "shows on known people only comes from recognising them."
            + " Models with no bar are still being fitted."
            * (len(self.in_order()) < wanted),
            Axis("Model", [spaced(model) for model in self.models]),
            Axis("Accuracy (%)", limits=(0, 100)),
            series,
            detail=True,
        )

    def _loss_figure(self) -> Figure:
        return Figure(
            "charm.loss",
            "Training loss",
            "The mean over folds, which levels off as a fit settles. The models' losses have "
            "different terms, so compare them in the table and not here.",
            Axis("Training (batches)"),
            Axis("Loss (no unit)"),
            list(self._curves.values()),
            detail=True,
        )


def _loss_curve(model: ModelName, steps: list[FitProgress]) -> Series:
    batches, losses = np.transpose([(step.batches, step.loss) for step in steps])
    stage = (batches.astype(int) - 1) // steps[0].batches
    folds = np.bincount(stage)
    # Folds differ in size, and a point that few of them reach would bend the curve's end.
    common = 2 * folds >= folds.max()
    x, y = (
        (np.bincount(stage, each)[common] / folds[common]).tolist() for each in (batches, losses)
    )
    learners = [each for each in ModelName if each not in BASELINES]
    return Series(spaced(model), Mark.LINE, x, y, colour=learners.index(model))


def table_row(result: ModelResult) -> list[str]:
    scores = result.scores
    return [
        *(str(result.split), str(result.model)),
        *(interval(scores.accuracy, 1, 100), interval(scores.binary_accuracy, 1, 100)),
        *(
            interval(scores.log_loss, 3),
            interval(scores.delay_r2),
            number(scores.calibration_error, 3),
        ),
    ]
