"""The long tasks that bring answers in or take them back. Each may end in a question."""

from pathlib import Path

from study.folder import Study
from study.store.imports import history
from study.store.merge import Deletions, MergeQuestionError, Namesakes, merge
from study.store.merge.questions import Questions
from study.tables.importing.storing.overlap import OverlapError, Relation
from study.tables.reading.options import TableOptions


def import_table(
    folder: Path, kind: str, file: Path, options: TableOptions, relation: Relation
) -> str | OverlapError:
    from study.tables.importing.importing import import_table

    try:
        return str(import_table(kind, file, folder, options, relation=relation))
    except OverlapError as overlap:
        return overlap


def list_imports(folder: Path) -> list[history.ImportSummary]:
    return history.list_imports(Study.open(folder))


def undo_import(folder: Path, number: int) -> str:
    return str(history.undo_import(Study.open(folder), number))


def merge_in(
    folder: Path, other: Path, namesakes: Namesakes | None, deletions: Deletions | None
) -> str | Questions:
    study, others = Study.open(folder), [Study.open(other)]
    try:
        return str(merge(study, others, namesakes=namesakes, deletions=deletions))
    except MergeQuestionError as error:
        return error.questions
