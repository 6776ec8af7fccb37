"""Answers in and out: `atrium import KIND`, `atrium imports`, `atrium merge`, `atrium export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import AsJson, Columns, Encoding, Labels, StudyPath, Where, imports, root

TableFile = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV or xlsx table.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show how the table is understood, and store nothing.")
]
ParticipantColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The same as --column participant=NAME."),
]
Append = Annotated[
    bool, typer.Option("--append", help="These are more answers, whatever they overlap.")
]
Replace = Annotated[
    bool, typer.Option("--replace", help="These correct the one import that they overlap.")
]
ReplaceImport = Annotated[
    int | None, typer.Option(metavar="N", help="These correct import N. See `atrium imports`.")
]
_TABLES = {
    "ratings": "Import a table of ratings: participant, value, and optionally delay_s and reward.",
    "comparisons": "Import a table of comparisons: outcome, and items or features of each side.",
    "questionnaire": "Import questionnaire answers: a column for each item, as Qualtrics gives.",
}


@root.command()
def export(
    study: StudyPath,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the files go.")],
    publication: Annotated[
        bool,
        typer.Option("--publication", help="Replace ids, and drop times, codes and free text."),
    ] = False,
) -> None:
    """Write the CSV logs and their codebook."""
    from app.analysis.results.r_script import export_with_script
    from study.folder import Study

    print(export_with_script(Study.open(study), folder, publication=publication))


@root.command()
def merge(
    study: StudyPath,
    others: Annotated[list[Path], typer.Argument(metavar="OTHER...", help="The other studies.")],
    same_people: Annotated[
        bool,
        typer.Option("--same-people", help="A name that each side imported means one person."),
    ] = False,
    different_people: Annotated[
        bool,
        typer.Option("--different-people", help="A name that each side imported means two people."),
    ] = False,
    apply_deletions: Annotated[
        bool,
        typer.Option("--apply-deletions", help="Erase here too whom the other side deleted."),
    ] = False,
    keep_answers: Annotated[
        bool,
        typer.Option(
            "--keep-answers", help="Keep whom the other side deleted, unless they withdrew."
        ),
    ] = False,
) -> None:
    """Bring other kiosks' answers in. Safe to repeat."""
    from study.folder import Study
    from study.store.merge import Deletions, Namesakes, merge

    namesakes = Namesakes.from_flags(same_people, different_people)
    deletions = Deletions.from_flags(apply_deletions, keep_answers)
    sources = [Study.open(other) for other in others]
    print(merge(Study.open(study), sources, namesakes=namesakes, deletions=deletions))


@root.command("imports")
def list_or_undo_imports(
    study: StudyPath,
    undo: Annotated[
        int | None, typer.Option(metavar="N", help="Take import N back, after a backup.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the imported tables, or take one back."""
    from app.analysis.findings import Table
    from app.cli.terminal import print_json, show
    from study.folder import Study
    from study.store.imports.history import LISTED_COLUMNS, list_imports, undo_import

    undone = None if undo is None else undo_import(Study.open(study), undo)
    held = list_imports(Study.open(study))
    if as_json:
        listed = [asdict(each) for each in held]
        print_json({"imports": listed, "undone": undone and asdict(undone.undone)})
    elif undone:
        print(undone)
    elif held:
        rows = tuple(each.cells for each in held)
        show([Table("imports", "Imports", "--undo N takes one back.", LISTED_COLUMNS, rows)])
    else:
        print("The study holds no imported table.")


def _add_import_command(kind: str, summary: str) -> None:
    @imports.command(kind, help=summary)
    def command(
        file: TableFile,
        study: StudyPath,
        dry_run: DryRun = False,
        append: Append = False,
        replace: Replace = False,
        replace_import: ReplaceImport = None,
        column: Columns = None,
        label: Labels = None,
        encoding: Encoding = None,
        where: Where = None,
        participant_column: ParticipantColumn = None,
    ) -> None:
        from app.analysis.findings import Table
        from app.cli.terminal import show
        from study.tables.importing.importing import import_table
        from study.tables.importing.storing.overlap import Relation
        from study.tables.reading.options import TableOptions

        if participant_column:
            column = [*(column or ()), f"participant={participant_column}"]
        options = TableOptions.from_flags(column, label, encoding, where)
        relation = Relation(append, replace, replace_import)
        imported = import_table(kind, file, study, options, relation=relation, dry_run=dry_run)
        if dry_run:
            reading = "The first answers, as they would be stored."
            show([Table("preview", file.name, reading, imported.columns, imported.rows)])
        if imported.overlap:
            print(*imported.notes, sep="\n")
            raise imported.overlap
        print(imported)


for _kind, _summary in _TABLES.items():
    _add_import_command(_kind, _summary)
