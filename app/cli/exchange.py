"""`atrium export` and `atrium import ratings|comparisons|questionnaire`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import StudyPath, imports, root

TableFile = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV or xlsx table.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show how the table is understood, and store nothing.")
]
ParticipantColumn = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The column that says who answered, if not named participant."
    ),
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
    from study.folder import Study
    from study.tables.export import export as write_export

    print(write_export(Study.open(study), folder, publication=publication))


def _add_import_command(kind: str, summary: str) -> None:
    @imports.command(kind, help=summary)
    def command(
        file: TableFile,
        study: StudyPath,
        dry_run: DryRun = False,
        participant_column: ParticipantColumn = None,
    ) -> None:
        from app.analysis.findings import Table
        from app.cli.terminal import show
        from study.tables.importing.importing import import_table

        imported = import_table(
            kind, file, study, dry_run=dry_run, participant_column=participant_column
        )
        if dry_run:
            reading = "The first answers, as they would be stored."
            show([Table("preview", file.name, reading, imported.columns, imported.rows)])
        print(imported)


for _kind, _summary in _TABLES.items():
    _add_import_command(_kind, _summary)
