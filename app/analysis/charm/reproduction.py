"""The CHARM paper's results, ours beside the published figures."""

import tempfile
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.stats import ttest_ind_from_stats

from app.analysis.charm import statements
from app.analysis.charm.comparison import ModelComparison, applicable
from app.analysis.charm.descriptions import describe
from app.analysis.charm.importing import import_charm
from app.analysis.charm.reading import StudyRatings
from app.analysis.charm.wording import NOT_APPLICABLE, number, p_text, spaced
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
from modeling.charm.evaluation.cross_validation import ModelName, cross_validate
from modeling.charm.evaluation.scores import Predictions, right_sign, right_value, score
from modeling.charm.evaluation.splits import Fold, Split
from modeling.charm.evaluation.verdict import judge_questionnaire
from modeling.charm.fitting import relay
from modeling.charm.paper import statistics
from modeling.charm.ratings import Ratings
from study.errors import StudyError
from study.folder import Study

# As printed in the paper's section V.
_PEOPLE, _RATINGS = 46, 4655
_ACCURACY = {
    "five-point": {ModelName.RANDOM: 20.0, ModelName.REWARD_ONLY: 32.59, ModelName.CHARM: 55.83},
    "binary": {ModelName.RANDOM: 50.0, ModelName.REWARD_ONLY: 79.35, ModelName.CHARM: 87.03},
}
_T = {"five-point": 50.42, "binary": 27.80}
_DELAY_MSE_AND_R2 = {ModelName.REWARD_ONLY: (0.30, 0.19), ModelName.CHARM: (0.37, 0.02)}
_REWARD_R = {"value": 0.563, "delay_s": 0.0004}
_FEEDBACK_ACCURACY = {"mean": 51.79, "std": 10.90, "max": 74.50}
_DOMAIN_R = {
    ("robot_experience", "accuracy"): 0.25,
    ("education", "accuracy"): 0.16,
    ("robot_experience", "difference"): -0.24,
    ("education", "difference"): -0.12,
}


def reproduce(source: str | Path, seed: int = 0) -> Iterator[Finding]:
    """`source` is a study that the published data was imported into, or a checkout of that data."""
    if Study(Path(source)).settings_file.exists():
        yield from _reproduce(StudyRatings.of(Study.open(source)), seed)
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "study")
        yield from (found for found in import_charm(source, folder) if isinstance(found, Progress))
        yield from _reproduce(StudyRatings.of(Study.open(folder)), seed)


def _reproduce(reading: StudyRatings, seed: int) -> Iterator[Finding]:
    ratings = reading.ratings
    if statements.too_few(ratings) or len(applicable(ratings)) < len(ModelName):
        raise StudyError(
            f"{reading.study.folder}: lacks the ratings, rewards or questionnaires that the "
            "paper's models take. `atrium import charm` brings in the published data."
        )
    if (statements.raters(ratings), ratings.rated.sum()) != (_PEOPLE, _RATINGS):
        yield Statement(
            "charm.other_data",
            Role.SHORTFALL,
            f"This is not the paper's data set of {_RATINGS:,} ratings from {_PEOPLE} people, so "
            f"the figures need not agree. It has {ratings.rated.sum():,} from "
            f"{statements.raters(ratings):,}{' simulated' * reading.simulated} participants.",
        )
    comparison = ModelComparison.of(
        ratings, seed, (ModelName.REWARD_ONLY, ModelName.CHARM, ModelName.CHARM_SHUFFLED)
    )
    ours = _OurFigures(comparison.ratings, comparison.folds[Split.ROWS])
    ours.add_statistics(ratings)
    yield ours.table()
    for scale, published in _ACCURACY.items():
        for model in published:
            predictions = yield from _fit(comparison, model, binary=scale == "binary")
            ours.add_model(scale, model, predictions)
            yield from (ours.table(), ours.bars(scale))
        ours.add_tests(scale)
        yield ours.table()
    yield from comparison.run()
    verdict = judge_questionnaire(reading.with_scenes(), seed)
    yield Statement("charm.verdict", Role.RESULT, str(verdict))
    yield from describe(ratings)


def _fit(
    comparison: ModelComparison, model: ModelName, *, binary: bool
) -> Generator[Finding, None, Predictions]:
    if not binary:
        return (yield from comparison.fit(model, Split.ROWS))
    folds = comparison.folds[Split.ROWS]
    fitting = cross_validate(comparison.ratings, model, folds, comparison.seed, binary=True)
    return (
        yield from relay(fitting, lambda step: [Progress(step.fraction, f"Fitting binary {model}")])
    )


@dataclass
class _OurFigures:
    """The rows of the table that sets our figures beside the paper's."""

    ratings: Ratings
    folds: list[Fold]
    rows: list[list[str]] = field(default_factory=list)
    fold_accuracies: dict[tuple[str, ModelName], np.ndarray] = field(default_factory=dict)

    def add(self, name: str, paper: float | None, ours: float | None, digits: int = 2) -> None:
        difference = None if paper is None or ours is None else ours - paper
        self.rows.append([name, *(number(x, digits) for x in (paper, ours, difference))])

    def add_statistics(self, ratings: Ratings) -> None:
        for column, name in (("value", "rating"), ("delay_s", "delay")):
            r = statistics.reward_correlation(ratings, column)
            self.add(f"Reward against {name}, r", _REWARD_R[column], r.value if r else None, 4)
        for task in sorted(set(ratings.tasks)):
            r = statistics.reward_correlation(ratings.take(ratings.tasks == task), "value")
            self.add(f"Reward against rating, r, {task} alone", None, r.value if r else None, 4)
        accuracy = 100 * statistics.person_measures(ratings)["accuracy"]
        for figure, name in (("mean", "mean"), ("std", "SD"), ("max", "best")):
            self.add(
                f"Feedback accuracy, {name} (%)", _FEEDBACK_ACCURACY[figure], accuracy.agg(figure)
            )
        found = {(c.domain, c.measure): c.r.value for c in statistics.domain_correlations(ratings)}
        for (domain, measure), paper in _DOMAIN_R.items():
            name = f"{spaced(domain).capitalize()} against {measure}, r"
            self.add(name, paper, found.get((domain, measure)))

    def add_model(self, scale: str, model: ModelName, predictions: Predictions) -> None:
        classes, scored, chances = (
            self.ratings.classes,
            self.ratings.rated,
            predictions.probabilities,
        )
        right = right_value(chances, classes)
        if scale == "binary":
            right, scored = right_sign(chances, classes), scored & (classes != 2)
        tests = (fold.test & scored for fold in self.folds)
        accuracies = np.array([100 * right[test].mean() for test in tests if test.any()])
        self.fold_accuracies[scale, model] = accuracies
        self.add(f"{model}, {scale} accuracy (%)", _ACCURACY[scale][model], accuracies.mean())
        if scale != "binary" and (r2 := score(self.ratings, predictions).delay_r2):
            mse = float(np.nanmean(np.diff(predictions.delays) ** 2))
            self.add(f"{model}, delay MSE after Box-Cox", _DELAY_MSE_AND_R2[model][0], mse)
            self.add(f"{model}, delay R²", _DELAY_MSE_AND_R2[model][1], r2.value)

    def add_tests(self, scale: str) -> None:
        for better, worse in (
            (ModelName.REWARD_ONLY, ModelName.RANDOM),
            (ModelName.CHARM, ModelName.RANDOM),
            (ModelName.CHARM, ModelName.REWARD_ONLY),
        ):
            a, b = (self.fold_accuracies[scale, model] for model in (better, worse))
            test = ttest_ind_from_stats(
                a.mean(), a.std(ddof=1), len(a), b.mean(), b.std(ddof=1), len(b)
            )
            name, published = f"{better} against {worse}, {scale}", worse is ModelName.REWARD_ONLY
            self.add(f"{name}, t", _T[scale] if published else None, float(test.statistic))
            paper_p = "< 0.001" if published else NOT_APPLICABLE
            self.rows.append([f"{name}, p", paper_p, p_text(float(test.pvalue)), NOT_APPLICABLE])

    def table(self) -> Table:
        return Table(
            "charm.reproduction",
            "The CHARM paper, reproduced",
            "Accuracies are means over ten folds of shuffled answers, and the t-tests compare "
            "those folds, as in the paper. Folds share people and training rows, so the tests "
            "overstate the evidence. The reward is Atrium's density reward, not the authors'.",
            ["Figure", "Paper", "Ours", "Difference"],
            list(self.rows),
        )

    def bars(self, scale: str) -> Figure:
        paper = _ACCURACY[scale]
        folds = [
            self.fold_accuracies[scale, m] for m in paper if (scale, m) in self.fold_accuracies
        ]
        mean, spread = np.array([(own.mean(), own.std()) for own in folds]).T
        bounds = (mean - spread).tolist(), (mean + spread).tolist()
        return Figure(
            f"charm.reproduction_{scale}",
            f"The paper's {scale} accuracy",
            "On shuffled answers. Ours are means ± one SD over the folds.",
            Axis("Model", [spaced(model) for model in paper]),
            Axis("Accuracy (%)", limits=(0, 100)),
            [
                Series("Paper", Mark.BARS, range(len(paper)), list(paper.values())),
                Series("Ours", Mark.BARS, range(len(mean)), mean.tolist(), *bounds, colour=1),
            ],
        )
