"""Whether the questionnaire or the condition predicts what a person values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from app.analysis.charm.reading import question_of
from app.analysis.findings import Role, Statement
from app.analysis.reward.reading import Reading
from modeling.charm.evaluation.verdict import SHUFFLES, Conclusion, Verdict
from modeling.charm.oracle.traits import scale_loadings
from modeling.charm.scaling import Standardizer
from modeling.reward.people import People
from modeling.reward.traits import judge_values


def verdicts(people: People, reading: Reading, seed: int = 0) -> dict[str, Verdict]:
    """A verdict for `questionnaire` and for `condition`, where people have them."""
    found = {}
    answers = reading.questionnaire.to_numpy(float)
    if (answered := np.isfinite(answers).any(axis=1)).any():
        questions = tuple(question_of(name, item) for name, item in reading.items.items())
        design = Standardizer.fit(answers[answered])(answers) @ scale_loadings(questions)
        found["questionnaire"] = judge_values(people, design, answered, seed)
    conditions = reading.people["condition"]
    if conditions.nunique() > 1:
        design = pd.get_dummies(conditions).to_numpy(float)
        known = conditions.notna().to_numpy()
        found["condition"] = judge_values(people, design / design[known].std(axis=0), known, seed)
    return found


def statements(found: dict[str, Verdict]) -> Iterator[Statement]:
    for name, verdict in found.items():
        yield Statement(f"reward.{name}", Role.RESULT, _in_words(f"the {name}", verdict))


def _in_words(what: str, verdict: Verdict) -> str:
    too_small = f"This study is too small to tell whether {what} predicts what a person values"
    if verdict.p_value is None or verdict.explained is None:
        return f"{too_small}."
    share = f"{verdict.explained:.1%}" if verdict.explained > 0 else "none"
    found = (
        f"on held-out people it predicts {share} of a main difference in their estimated weights "
        f"(p = {verdict.p_value:.3f} against {SHUFFLES} shuffles of {verdict.people:,} people)"
    )
    if verdict.answer is Conclusion.HELPS:
        return f"In this study {what} helps to predict what a person values: {found}."
    if verdict.answer is Conclusion.NO_USEFUL_EFFECT:
        return (
            f"In this study {what} has no useful effect on what a person values: {found}, and an "
            f"effect of {verdict.at_most:.0%} or more is ruled out."
        )
    return f"{too_small}: {found}."
