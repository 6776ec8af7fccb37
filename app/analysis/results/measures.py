"""The measures of a study: its ratings, each of its scales, and its comparisons."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from app.analysis.results.answers import UsableAnswers
from modeling.statistics.preferences import AgentPair
from modeling.statistics.sample import Factor, FactorKind, Sample
from study.design.questionnaire import When
from study.design.questions import Item
from study.tables.importing.clip_matching import UNKNOWN
from study.trials.comparisons import Outcome, PairSource
from study.trials.ratings import RATING_LABELS

RATING, COMPARISON = "rating", "comparison"
NO_CONDITION = "no condition"
FACTOR_PREFIX = "factor_"
FIRST, LATER = "first", "later"
_PLACES = {
    When.AFTER_AGENT: "after each agent",
    When.AFTER_CLIP: "after each clip",
    When.END: "at the end",
    When.BEFORE: "before",
}
_ABOUT = {When.AFTER_AGENT: ["agent"], When.AFTER_CLIP: ["agent", "task", "clip"]}


@dataclass(frozen=True)
class Measure:
    """Numbers that people gave, a row each, with a column for each of `factors` and for `clip`.

    `factors` maps those columns to their kinds. A scale has the place where it was `asked`, and
    `item_scores`, with a row for each of `rows` and a column for each item.
    """

    name: str
    rows: pd.DataFrame
    factors: Mapping[str, FactorKind]
    limits: tuple[float, float] | None = None
    asked: When | None = None
    item_scores: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def title(self) -> str:
        return {RATING: "Ratings", COMPARISON: "Comparisons"}.get(self.name, f"“{self.name}”")

    def sample(self, *, with_order: bool = False) -> Sample:
        rows = self.rows
        factors = {**self.factors, **({"order": FactorKind.ORDER} if with_order else {})}
        return Sample(
            rows["value"].to_numpy(dtype=float),
            pd.factorize(rows["participant"])[0],
            {c: pd.factorize(rows[c])[0] for c in ("clip", "clip_a", "clip_b") if c in rows},
            [_factor(column, kind, rows[column]) for column, kind in factors.items()],
            rows["covariate"].to_numpy(dtype=float) if "covariate" in rows else None,
            rows["count"].to_numpy(dtype=float) if "count" in rows else None,
        )


@dataclass(frozen=True)
class Measures:
    """All of a study's. `pairs` holds the comparisons, by the two agents in alphabetical order.

    `covariate` is the scale that the settings name, if anybody answered it before the trials.
    """

    scored: Sequence[Measure]
    pairs: Mapping[AgentPair, Measure]
    covariate: Measure | None


def measures_of(answers: UsableAnswers) -> Measures:
    scales = list(_scales(answers))
    baselines = {name: rows for name, asked, rows, _ in scales if asked is When.BEFORE}
    covariate = None
    if (baseline := baselines.get(answers.settings.covariate)) is not None:
        covariate = baseline.set_index("participant")["value"]
    scored, covariate_scale = [], None
    if len(ratings := answers.counted(answers.ratings)):
        if all(answers.clip_names.get(clip) == UNKNOWN for clip in ratings["clip"].unique()):
            ratings = ratings.drop(columns="clip")
        rows, factors = _with_factors(answers, ratings, covariate)
        scored.append(Measure(RATING, rows, factors, (min(RATING_LABELS), max(RATING_LABELS))))
    taken = Counter([RATING, COMPARISON])
    for name, asked, rows, scores in scales:
        rows, factors = _with_factors(answers, rows, None if asked is When.BEFORE else covariate)
        values = [answers.items[item].values for item in scores.columns]
        is_bounded = all(answers.items[item].kind != "number" for item in scores.columns)
        limits = (min(v[0] for v in values), max(v[-1] for v in values)) if is_bounded else None
        own_name = f"{name} ({_PLACES[asked]})" if taken[name] else name
        taken[name] += 1
        scored.append(Measure(own_name, rows, factors, limits, asked, scores))
        if asked is When.BEFORE and name == answers.settings.covariate:
            covariate_scale = scored[-1]
    return Measures(scored, dict(_pairs(answers, covariate)), covariate_scale)


def about(asked: When) -> list[str]:
    """The columns that say what an answer at this place is about."""
    return _ABOUT.get(asked, [])


def scale_name(name: str, item: Item) -> str:
    """An item of no scale is a measure of its own, under its `name` in `Frames.items`."""
    return ": ".join(filter(None, [item.domain, item.trait])) if item.domain else name


def random_comparisons(answers: UsableAnswers) -> pd.DataFrame:
    """Pairs that a model chose are those that it was unsure of, so their shares would mislead."""
    rows = answers.counted(answers.comparisons)
    return rows[rows["chosen_by"] != PairSource.ACTIVE] if len(rows) else rows


def condition_columns(people: pd.DataFrame) -> list[str]:
    """A column for each factor, where several vary; else `condition`, if that does."""
    varying = [c for c in people.columns if c.startswith(FACTOR_PREFIX) and people[c].nunique() > 1]
    return varying if len(varying) > 1 else ["condition"] * (people["condition"].nunique() > 1)


def _factor(column: str, kind: FactorKind, labels: pd.Series) -> Factor:
    codes, levels = pd.factorize(labels, sort=True)
    return Factor(column, kind, tuple(levels), codes)


def _with_factors(
    answers: UsableAnswers, rows: pd.DataFrame, covariate: pd.Series | None
) -> tuple[pd.DataFrame, dict[str, FactorKind]]:
    people = answers.participants
    rows = rows.reset_index(drop=True)
    person = rows["participant"]
    factors = {"agent": FactorKind.AGENT} if "agent" in rows else {}
    if "condition" in rows and rows["condition"].nunique() > 1:
        rows["condition"] = rows["condition"].fillna(NO_CONDITION)
        factors["condition"] = FactorKind.CONDITION
    else:
        for column in condition_columns(people):
            rows[column] = person.map(people[column]).fillna(NO_CONDITION)
            factors[column] = FactorKind.CONDITION
    if "task" in rows:
        factors["task"] = FactorKind.TASK
    if "agent" in rows and (first := person.map(people["first_agent"])).notna().all():
        rows["order"] = np.where(rows["agent"] == first, FIRST, LATER)
    if covariate is not None:
        # People are assigned by chance, so giving the mean to one with no score biases nothing.
        rows["covariate"] = person.map(covariate).fillna(covariate.mean())
    return rows, factors


def _scales(answers: UsableAnswers) -> Iterator[tuple[str, When, pd.DataFrame, pd.DataFrame]]:
    """Each scale at each place where it was asked: its name, the place, its rows and its items.

    A score is the mean of the items, for whoever answered half of them or more.
    """
    if not len(responses := answers.counted(answers.responses)):
        return
    names = {name: scale_name(name, item) for name, item in answers.items.items() if item.scored}
    responses = responses[responses["score"].notna() & responses["item"].isin(list(names))]
    groups = dict(list(responses.groupby([responses["asked"], responses["item"].map(names)])))
    for asked in _PLACES:
        keys = ["participant", *about(asked)]
        for name in dict.fromkeys(names.values()):
            if (rows := groups.get((asked.value, name))) is None:
                continue
            rows = rows.assign(score=rows["score"].astype(float))
            scores = rows.groupby([*keys, "item"])["score"].mean().unstack("item")
            if not len(scores):
                continue
            answered = scores.count(axis=1)
            scores = scores.loc[2 * answered >= answered.max(), [i for i in names if i in scores]]
            yield name, asked, scores.mean(axis=1).rename("value").reset_index(), scores


def _pairs(
    answers: UsableAnswers, covariate: pd.Series | None
) -> Iterator[tuple[AgentPair, Measure]]:
    if not len(rows := random_comparisons(answers)):
        return
    left, right = rows["left_agent"], rows["right_agent"]
    rows = rows[(left != right) & (left != UNKNOWN) & (right != UNKNOWN)]
    if rows.empty:
        return
    a_is_left = rows["left_agent"] < rows["right_agent"]
    for_left = rows["outcome"].map({Outcome.LEFT.value: 1.0, Outcome.RIGHT.value: -1.0}).fillna(0)
    turned = rows[["participant", "task", "outcome", "count"]].assign(
        value=for_left.where(a_is_left, -for_left),
        a=rows["left_agent"].where(a_is_left, rows["right_agent"]),
        b=rows["right_agent"].where(a_is_left, rows["left_agent"]),
        clip_a=rows["left_clip"].where(a_is_left, rows["right_clip"]),
        clip_b=rows["right_clip"].where(a_is_left, rows["left_clip"]),
    )
    turned, factors = _with_factors(answers, turned, covariate)
    for (a, b), own in turned.groupby(["a", "b"]):
        yield (str(a), str(b)), Measure(COMPARISON, own, factors, (-1, 1))
