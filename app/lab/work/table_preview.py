"""What the import dialog shows of a table, worked out in a worker."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from study.errors import StudyError
from study.folder import Study
from study.tables.reading.options import TableOptions

_MOST_LABELS = 30
_MOST_ROWS = 10


@dataclass(frozen=True)
class TablePreview:
    """A table as it is understood so far. With a `problem`, it cannot be imported yet.

    `cells` has some of each heading's cells. `fields` goes from each of Atrium's columns to the
    heading that was found for it, or "". `answers` are the cells that can be given one of the
    `meanings`, and `names` those of the people and items, by which a wrong encoding shows.
    `rows` are the first answers or, with a problem, the file's first rows.
    """

    cells: dict[str, tuple[str, ...]] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)
    answers: tuple[str, ...] = ()
    meanings: tuple[str, ...] = ()
    names: str = ""
    problem: str = ""
    summary: str = ""
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()


def preview_table(folder: Path, kind: str, file: Path, options: TableOptions) -> TablePreview:
    from study.tables.importing.importing import import_table

    preview = _layout(Study.open(folder), kind, file, options)
    try:
        imported = import_table(kind, file, folder, options, dry_run=True)
    except StudyError as error:
        return replace(preview, problem=str(error).replace(str(file), file.name, 1))
    return replace(preview, summary=str(imported), columns=imported.columns, rows=imported.rows)


def _layout(study: Study, kind: str, file: Path, options: TableOptions) -> TablePreview:
    """As much as can be told, also of a table that is refused."""
    from study.tables.importing import checking
    from study.tables.importing.choices import choices_for, names_in

    try:
        table = checking.read(kind, file, replace(options, where={}))
    except StudyError:
        return TablePreview()
    cells = {
        heading: tuple(table.distinct(key)[:_MOST_LABELS])
        for key, heading in table.headings.items()
    }
    first = {h: table.cells(key).head(_MOST_ROWS).tolist() for key, h in table.headings.items()}
    questionnaire = study.questionnaire()
    with suppress(StudyError):
        table.keep_chosen_rows(options.where)
        checking.check(kind, table, {}, questionnaire, window_steps=1)
    choices, found = choices_for(kind, questionnaire), table.found()
    features = [role for role in found if role.startswith(("left_", "right_"))]
    fields = {
        role: table.headings[found[role]] if role in found else ""
        for role in (*choices.columns, *features)
    }
    answer_columns = [found[role] for role in choices.answer_columns if role in found]
    answers = dict.fromkeys(cell for key in answer_columns for cell in table.distinct(key) if cell)
    shown = tuple(sorted(answers)[:_MOST_LABELS])
    return TablePreview(
        cells,
        fields,
        shown,
        choices.meanings,
        names_in(table),
        columns=tuple(first),
        rows=tuple(zip(*first.values(), strict=True)),
    )
