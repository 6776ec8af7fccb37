"""A study's results, worked out when first asked for, and their form as JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from app.analysis.results import checks
from app.analysis.results.answers import UsableAnswers
from app.analysis.results.means import means_by, tallies
from app.analysis.results.measures import (
    COMPARISON,
    FACTOR_PREFIX,
    RATING,
    Measure,
    Measures,
    measures_of,
)
from app.analysis.results.sentences import Phrasing, column_noun, quoted
from app.analysis.results.testing import Tested, kiosk_confounds, run_tests
from modeling.statistics.differences import Difference, Interaction
from modeling.statistics.mixed import Estimate
from modeling.statistics.preferences import AgentPair
from modeling.statistics.reliability import ChoiceAgreement, RaterAgreement, Reliability
from modeling.statistics.sample import Factor
from modeling.threads import one_thread
from study.design.questionnaire import When

Json = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """Without `with_tests`, nothing is tested that bears on the study's question."""

    answers: UsableAnswers
    with_tests: bool = True

    @cached_property
    def measures(self) -> Measures:
        return measures_of(self.answers)

    @cached_property
    def names(self) -> list[str]:
        """The measures, with the main outcome first and those asked beforehand last."""
        scored = self.measures.scored
        names = [m.name for m in scored if m.asked is not When.BEFORE]
        names += [COMPARISON] * bool(self.measures.pairs)
        names += [m.name for m in scored if m.asked is When.BEFORE]
        return sorted(names, key=lambda name: name != self.answers.settings.main_outcome)

    def scored(self, name: str) -> Measure | None:
        return next((measure for measure in self.measures.scored if measure.name == name), None)

    def phrasing(self, name: str) -> Phrasing:
        measure = self.scored(name)
        low, high = (measure.limits or (0, math.inf)) if measure else (0, 1)
        asked = measure.asked if measure else None
        is_adjusted = self.measures.covariate is not None and asked is not When.BEFORE
        covariate = self.answers.settings.covariate if is_adjusted else None
        return Phrasing(name, asked, self.answers.matched_by_stage, high - low, covariate)

    @cached_property
    def tests(self) -> dict[str, Tested]:
        """By measure, in the order of `names`."""
        with one_thread():
            tests = run_tests(self.answers, self.measures) if self.with_tests else {}
        return {name: tests[name] for name in self.names if name in tests}

    def model_mean(self, name: str, column: str, level: str) -> Estimate | None:
        tested = self.tests.get(name)
        return tested.models[0][1].means.get(column, {}).get(level) if tested else None

    @cached_property
    def reliabilities(self) -> list[tuple[Measure, Reliability | None]]:
        return [(m, checks.scale_reliability(m)) for m in self.measures.scored if m.asked]

    @cached_property
    def rater_agreement(self) -> RaterAgreement | None:
        with one_thread():
            return checks.agreement_of_raters(ratings) if (ratings := self.scored(RATING)) else None

    @cached_property
    def choice_agreement(self) -> ChoiceAgreement | None:
        return checks.agreement_of_choices(self.answers)

    @cached_property
    def drop_out(self) -> checks.DropOut | None:
        return checks.drop_out(self.answers)

    @cached_property
    def side_bias(self) -> checks.SideBias | None:
        return checks.side_bias(self.answers)

    @cached_property
    def exclusions(self) -> checks.ExclusionCheck | None:
        with one_thread():
            return checks.exclusion_check(self.answers, self.tests) if self.tests else None

    def obstacles(self, name: str) -> list[str]:
        """Why parts of a measure have no test."""
        untested = self.tests[name].untested if name in self.tests else ()
        said = self.phrasing(name).obstacle
        return [said(obstacle, pair) + self._unanimous(pair) for pair, obstacle in untested]

    def _unanimous(self, pair: AgentPair | None) -> str:
        """An agent that won every time leaves no variance, which must not read as no result."""
        for tally in tallies({pair: self.measures.pairs[pair]} if pair else {}):
            if max(tally.a_won, tally.b_won) == tally.answers > 1:
                winner = tally.a if tally.a_won else tally.b
                return f" {quoted(winner)} won all {tally.answers:,} of their pairs."
        return ""

    @cached_property
    def shortfalls(self) -> list[str]:
        """What the study as a whole lacks."""
        settings, said = self.answers.settings, []
        has_pairs = len(self.answers.counted(self.answers.comparisons)) > 0
        if not (self.names or has_pairs):
            return ["No answer counts yet, so there is nothing to compare."]
        for column in kiosk_confounds(self.answers):
            noun = column_noun(column)
            said.append(
                f"No test by {noun}: each kiosk ran only one {noun}, so its effect cannot be told "
                "from that of the kiosk and its place."
            )
        if has_pairs and not self.measures.pairs:
            said.append("No random pair showed two different named agents, so none beat another.")
        known = ", ".join(self.names)
        if settings.main_outcome and settings.main_outcome not in self.names:
            said.append(
                f"The main outcome, {quoted(settings.main_outcome)}, has no answers. These have: "
                f"{known}."
            )
        if settings.covariate and self.measures.covariate is None:
            said.append(
                f"The covariate {quoted(settings.covariate)} is not used: nobody answered a scale "
                "of that name before the trials."
            )
        return said

    def as_json(self) -> Json:
        answers, size = self.answers, self.answers.size
        tests, drop_out, sides = self.tests.items(), self.drop_out, self.side_bias
        exclusions = self.exclusions
        return {
            "participants": len(answers.participants),
            "simulated": answers.simulated,
            "main_outcome": answers.settings.main_outcome or None,
            "covariate": None if self.measures.covariate is None else answers.settings.covariate,
            "completed": size.completed,
            "planned_participants": size.planned or None,
            "seen_early": bool(size.early_looks),
            "differences": [self._difference(n, d) for n, t in tests for d in t.differences],
            "interactions": [self._interaction(n, i) for n, t in tests for i in t.interactions],
            "order": [
                self._difference(n, t.order)
                | {"sentence": self.phrasing(n).order_sentence(t.order)}
                for n, t in tests
                if t.order
            ],
            "untested": [*self.shortfalls, *(s for name, _ in tests for s in self.obstacles(name))],
            "means": [mean for measure in self.measures.scored for mean in self._means(measure)],
            "comparisons": [asdict(tally) for tally in tallies(self.measures.pairs)],
            "reliability": [_reliability(*pair) for pair in self.reliabilities],
            "agreement": {
                "ratings": self.rater_agreement and asdict(self.rater_agreement),
                "comparisons": self.choice_agreement and asdict(self.choice_agreement),
            },
            "drop_out": drop_out
            and {"conditions": drop_out.counts.to_dict("index"), "p": drop_out.p},
            "side_bias": sides
            and {"left": sides.left, "right": sides.right, **_estimate(sides.lead)},
            "exclusions": exclusions
            and {
                "people": exclusions.people,
                "changed": [self._difference(*pair) for pair in exclusions.changed],
            },
            "notes": list(answers.notes),
        }

    def _difference(self, name: str, difference: Difference) -> Json:
        phrasing = self.phrasing(name)
        return {
            "measure": name,
            **_factor(difference.factor),
            "a": difference.a,
            "b": difference.b,
            **_estimate(difference.estimate),
            "p_adjusted": difference.p_adjusted,
            "size": difference.size,
            "of_these_clips": difference.of_these_clips,
            "sentence": phrasing.sentence(difference),
            "paper": phrasing.paper_line(difference),
        }

    def _interaction(self, name: str, interaction: Interaction) -> Json:
        phrasing = self.phrasing(name)
        return {
            "measure": name,
            "factors": [_factor(factor)["name"] for factor in interaction.factors],
            **asdict(interaction.test),
            "p": interaction.test.p,
            "p_adjusted": interaction.p_adjusted,
            "differences": [
                {"within": level, **self._difference(name, difference)}
                for level, differences in interaction.differences.items()
                for difference in differences
            ],
            "sentence": phrasing.interaction_sentence(interaction),
            "paper": phrasing.interaction_line(interaction),
        }

    def _means(self, measure: Measure) -> Iterator[Json]:
        kinds = {column: kind.value for column, kind in measure.factors.items()}
        kinds |= {"clip": "clip"} if "clip" in measure.rows else {}
        for column, kind in [(None, None), *kinds.items()]:
            for mean in means_by(measure, [column] if column else []):
                level = mean.levels[0] if column else None
                estimate = column and level and self.model_mean(measure.name, column, level)
                yield {
                    "measure": measure.name,
                    "factor": kind,
                    "name": column and column.removeprefix(FACTOR_PREFIX),
                    "level": self.answers.clip_names.get(level or "") if kind == "clip" else level,
                    "mean": mean.value,
                    "sd": mean.sd,
                    "people": len(mean.of_people),
                    "answers": mean.answers,
                    **{k: v for k, v in _estimate(estimate or None).items() if k != "p"},
                }


def _factor(factor: Factor) -> Json:
    return {"factor": factor.kind.value, "name": factor.name.removeprefix(FACTOR_PREFIX)}


def _estimate(estimate: Estimate | None) -> Json:
    names = {"estimate": "value", **{name: name for name in ("low", "high", "error", "df", "p")}}
    return {key: estimate and getattr(estimate, name) for key, name in names.items()}


def _reliability(scale: Measure, found: Reliability | None) -> Json:
    items = list(scale.item_scores.columns)
    return {
        "scale": scale.name,
        "items": len(items),
        "people": scale.rows["participant"].nunique(),
        **{name: found and getattr(found, name) for name in ("alpha", "low", "high")},
        "item_rest": dict(zip(items, found.item_rest, strict=True)) if found else {},
        "looks_reversed": reversed_items(scale, found),
    }


def reversed_items(scale: Measure, found: Reliability | None) -> list[str]:
    flags = zip(scale.item_scores.columns, found.looks_reversed if found else (), strict=False)
    return [str(item) for item, is_reversed in flags if is_reversed]
