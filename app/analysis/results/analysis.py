"""The Results page: what a study found, as findings."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from app.analysis.findings import Finding, Role, Shown, Statement
from app.analysis.results.answers import read_study, read_table
from app.analysis.results.check_findings import check_findings
from app.analysis.results.measure_findings import measure_findings
from app.analysis.results.planned_size import record_early_look
from app.analysis.results.results import Results
from app.analysis.results.statements import limits, method, opening
from study.errors import StudyError
from study.folder import Study
from study.selection import EVERYTHING, Selection
from study.tables.reading.options import NO_OPTIONS, TableOptions


class ResultsAnalysis:
    """A study's results, with tests only once its planned size or a request allows them."""

    def __init__(self, folder: Path, selection: Selection = EVERYTHING) -> None:
        self._study, self._selection = Study.open(folder), selection

    def update(self) -> Iterator[Finding]:
        answers = read_study(self._study, self._selection)
        yield from findings(Results(answers, answers.size.shows_tests))


def request_results(
    source: Path, selection: Selection = EVERYTHING, options: TableOptions = NO_OPTIONS
) -> Results:
    """The results of a study or a ratings table, with tests. A study records an early request."""
    if source.is_dir():
        options.refuse_for_study(source)
    study = Study.open(source) if source.is_dir() else None
    answers = read_study(study, selection) if study else read_table(source, selection, options)
    results = Results(answers)
    chosen = " and ".join(f"the {k} {name!r}" for k, name in vars(selection).items() if name)
    has_trials = len(answers.counted(answers.ratings)) or len(answers.counted(answers.comparisons))
    if chosen and not has_trials:
        raise StudyError(f"{source}: no rating or comparison that counts has {chosen}.")
    if study and results.names and not answers.size.shows_tests:
        return Results(replace(answers, size=record_early_look(study, answers.size)))
    return results


def request_tests(folder: Path) -> None:
    """Let the Results page show its tests until the next visit is completed."""
    request_results(folder)


def findings(results: Results) -> Iterator[Shown]:
    yield from opening(results)
    for name in results.names:
        yield from measure_findings(results, name)
    yield from check_findings(results)
    yield from limits(results)
    if text := method(results):
        yield Statement("results.method", Role.METHOD, text)
