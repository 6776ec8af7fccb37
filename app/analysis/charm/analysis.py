"""CHARM on a study, as it grows."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from app.analysis.charm import statements
from app.analysis.charm.comparison import ModelComparison
from app.analysis.charm.descriptions import describe
from app.analysis.charm.reading import SceneCache, StudyRatings
from app.analysis.findings import Finding, Progress, Role, Statement
from modeling.charm.evaluation.cross_validation import ModelName
from modeling.charm.evaluation.verdict import Verdict, judge_questionnaire
from modeling.charm.ratings import Ratings
from modeling.errors import ModelError
from study.folder import Study
from study.selection import EVERYTHING, Selection

# Refitting every model costs as much as fifty updates, so it waits for this much growth.
_REFIT_GROWTH = 1.1


class CharmAnalysis:
    """CHARM's figures for one study, refitted as it grows.

    After `update`, `ratings` is what it read. With too few, `comparison` and `verdict` are None.

    `was_refitted` says whether that update fitted the models, or let earlier fits stand.

    `models` limits what is fitted besides the baselines.
    """

    def __init__(
        self,
        folder: Path,
        selection: Selection = EVERYTHING,
        seed: int = 0,
        models: Collection[ModelName] = (),
    ) -> None:
        self._study, self._selection = Study.open(folder), selection
        self._seed, self._models, self._scene_cache = seed, models, SceneCache()
        self._fitted_rows, self._fitted_count = np.array([], dtype=np.uint64), 0
        self.ratings: Ratings | None = None
        self.comparison: ModelComparison | None = None
        self.verdict: Verdict | None = None
        self.simulated = self.was_refitted = False

    def update(self) -> Iterator[Finding]:
        reading = StudyRatings.of(self._study, self._selection)
        ratings, self.simulated = reading.ratings, reading.simulated
        self.ratings = ratings
        if shortfall := statements.too_few(ratings):
            self.comparison = self.verdict = None
            yield shortfall
            if ratings.rated.any():
                yield from describe(ratings)
            return
        comparison = self.comparison = self._comparison(ratings)
        self.was_refitted = bool(comparison.remaining)
        comparison.run_baselines()
        yield from comparison.findings()
        with comparison.preparing():
            yield from describe(ratings)
            yield from statements.limits(ratings, comparison, simulated=reading.simulated)
            yield from statements.method(comparison)
            yield Progress(0, "Measuring the clips")
            self.ratings = reading.with_scenes(self._scene_cache)
            self.verdict = judge_questionnaire(self.ratings, self._seed)
            yield Statement("charm.verdict", Role.RESULT, str(self.verdict))
        if self.was_refitted:
            comparison.add_scenes(self.ratings)
            yield from comparison.run()

    def summary(self) -> dict[str, Any]:
        """What a finished update found, as JSON holds it. With too few ratings, an error."""
        if self.ratings is None or self.comparison is None or self.verdict is None:
            lacks = self.ratings is not None and statements.too_few(self.ratings)
            only = "".join(f", {k} {v!r}" for k, v in vars(self._selection).items() if v)
            raise ModelError(
                f"{self._study.folder}{only}: {lacks.text if lacks else 'not fitted yet.'}"
            )
        results = []
        for result in self.comparison.in_order():
            figures = dict(vars(result.scores))
            row = {"model": result.model, "split": result.split}
            row["calibration_error"] = figures.pop("calibration_error")
            row |= {name: figure and figure.value for name, figure in figures.items()}
            bounds = {
                name: figure and [figure.low, figure.high] for name, figure in figures.items()
            }
            results.append(row | {"intervals": bounds})
        return {
            "ratings": int(self.ratings.rated.sum()),
            "participants": statements.raters(self.ratings),
            "cross_validated_ratings": int(self.comparison.ratings.rated.sum()),
            "simulated": self.simulated,
            "seed": self._seed,
            "results": results,
            "questionnaire": vars(self.verdict) | {"sentence": str(self.verdict)},
        }

    def _comparison(self, ratings: Ratings) -> ModelComparison:
        """The last one if it will do. Nothing learned from an answer outlasts its exclusion."""
        rows, count, last = _fingerprints(ratings), int(ratings.rated.sum()), self.comparison
        only_added = np.isin(self._fitted_rows, rows).all()
        if (
            last
            and only_added
            and not last.remaining
            and count < _REFIT_GROWTH * self._fitted_count
        ):
            return last
        self._fitted_rows, self._fitted_count = rows, count
        comparison = ModelComparison.of(ratings, self._seed, self._models)
        comparison.earlier = last.earlier | last.results if last and only_added else {}
        return comparison


def _fingerprints(ratings: Ratings) -> np.ndarray:
    answers = np.nan_to_num(ratings.questionnaires) @ np.sqrt(np.arange(len(ratings.questions)) + 2)
    rows = ratings.prompts.assign(answers=answers.round(6)[ratings.person])
    return pd.util.hash_pandas_object(rows, index=False).to_numpy()
