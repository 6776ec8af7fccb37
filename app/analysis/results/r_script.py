"""The R script that repeats a study's tests from its export."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from app.analysis.results.answers import Answers, answers_of
from app.analysis.results.measures import Measure, about, condition_columns, measures_of
from app.analysis.results.testing import has_order, kiosk_confounds, varying_factors
from assets import ASSETS
from modeling.statistics.preferences import testable
from modeling.statistics.sample import Sample
from modeling.statistics.terms import (
    MOST_LEVELS,
    FixedEffects,
    fixed_terms,
    formula,
    random_terms,
)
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


def r_script(answers: Answers) -> str:
    """It holds the models, which follow from the design, and none of their results."""
    calls = "".join(f"{line}\n" for line in _calls(answers))
    return (ASSETS / "results.R").read_text(encoding="utf-8") + calls


def _calls(answers: Answers) -> Iterator[str]:
    measures, withheld = measures_of(answers), kiosk_confounds(answers)
    columns = condition_columns(answers.participants)
    # A factor's own name could be anything, and a formula is code.
    names = {c: f"condition_{i}" if columns[1:] else "condition" for i, c in enumerate(columns, 1)}
    yield f"conditions <- list({', '.join(f'{n} = {_text(c)}' for c, n in names.items())})"
    yield f"covariate <- {_rows(measures.covariate) if measures.covariate else 'NULL'}"
    for measure in measures.scored:
        name = _text(measure.name)
        yield f"\nrows <- {_rows(measure)}"
        if measure.item_scores.shape[1] > 1:
            yield f"try(report_reliability({name}, rows))"
        if not any(varying_factors(measure)):
            continue
        model, factors = _model(measure.sample(), names)
        if tested := [names.get(f, f) for f in factors if f not in withheld]:
            yield f"test_levels({name}, rows, {model}, {_texts(tested)})"
        if has_order(measure):
            model = _model(measure.sample(with_order=True), names)[0]
            yield f'test_levels({name}, rows, {model}, "order")'
    yield ""
    if len({agent for pair in measures.pairs for agent in pair}) <= MOST_LEVELS:
        for (a, b), measure in measures.pairs.items():
            model = _model(testable(measure.sample()), names)[0]
            yield f"test_lead({_text(a)}, {_text(b)}, {model})"
    yield "report_differences()"


def _rows(measure: Measure) -> str:
    if measure.asked is None:
        return "ratings()"
    items, asked = _texts(measure.item_scores.columns), _text(measure.asked)
    return f"scale_scores({items}, {asked}, {_texts(about(measure.asked))})"


def _model(sample: Sample, names: Mapping[str, str]) -> tuple[str, list[str]]:
    """The formula, and the factors in it."""
    rows = sample.averaged()
    fixed = FixedEffects(rows, fixed_terms(rows)[0])
    factors = [term[0].name for term in fixed.terms if len(term) == 1]
    return formula(fixed, random_terms(fixed), names), factors


def _text(text: str) -> str:
    """JSON's escapes are R's too, surrogate pairs included."""
    return json.dumps(str(text))


def _texts(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(_text, texts))})"
