"""The R script that repeats a study's tests from its export."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from app.analysis.results.answers import UsableAnswers, answers_of
from app.analysis.results.measures import COMPARISON, Measure, about, condition_columns, measures_of
from app.analysis.results.testing import Tested, run_tests
from assets import ASSETS
from modeling.statistics.differences import Effects
from modeling.statistics.terms import (
    formula,
)
from modeling.threads import one_thread
from study.folder import Study
from study.tables.export.exporting import Exported, export


def export_with_script(study: Study, folder: str | Path, *, publication: bool = False) -> Exported:
    settings = study.settings().analysis
    return export(
        study,
        folder,
        publication=publication,
        script=lambda frames: r_script(answers_of(frames, settings)),
    )


def r_script(answers: UsableAnswers) -> str:
    """It holds the models, and none of their results."""
    calls = "".join(f"{line}\n" for line in _calls(answers))
    return (ASSETS / "results.R").read_text(encoding="utf-8") + calls


def _calls(answers: UsableAnswers) -> Iterator[str]:
    measures = measures_of(answers)
    with one_thread():
        tests = run_tests(answers, measures)
    columns = condition_columns(answers.participants)
    # A factor's own name could be anything, and a formula is code.
    names = {c: f"condition_{i}" if columns[1:] else "condition" for i, c in enumerate(columns, 1)}
    yield f"conditions <- list({', '.join(f'{n} = {_text(c)}' for c, n in names.items())})"
    yield f"covariate <- {_rows(measures.covariate) if measures.covariate else 'NULL'}"
    for measure in measures.scored:
        name, tested = _text(measure.name), tests.get(measure.name, Tested(measure.name))
        yield f"\nrows <- {_rows(measure)}"
        if measure.item_scores.shape[1] > 1:
            yield f"try(report_reliability({name}, rows))"
        factors = dict.fromkeys(difference.factor.name for difference in tested.differences)
        if factors:
            model = _formula(tested.models[0][1], names)
            yield f"test_levels({name}, rows, {model}, {_texts(names.get(f, f) for f in factors)})"
        if tested.order_model:
            yield f'test_levels({name}, rows, {_formula(tested.order_model, names)}, "order")'
    yield ""
    compared = tests.get(COMPARISON, Tested(COMPARISON))
    models = dict(compared.models)
    for lead in compared.differences:
        model = _formula(models[lead.a, lead.b], names)
        yield f"test_lead({_text(lead.a)}, {_text(lead.b)}, {model})"
    yield "report_differences()"


def _rows(measure: Measure) -> str:
    if measure.asked is None:
        return "ratings()"
    items, asked = _texts(measure.item_scores.columns), _text(measure.asked)
    return f"scale_scores({items}, {asked}, {_texts(about(measure.asked))})"


def _formula(effects: Effects, names: Mapping[str, str]) -> str:
    assert effects.model
    return formula(effects.model.fixed, effects.model.random, names)


def _text(text: str) -> str:
    """JSON's escapes are R's too, surrogate pairs included."""
    return json.dumps(str(text))


def _texts(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(_text, texts))})"
