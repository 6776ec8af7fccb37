"""`atrium report`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import StudyPath, root


@root.command()
def report(
    study: StudyPath,
    file: Annotated[Path, typer.Argument(metavar="FILE.html", help="Where the report goes.")],
) -> None:
    """Write one self-contained report: the results, who took part, both models, and the methods."""
    from app.cli.terminal import follow
    from app.report import write_report

    follow(write_report(study, file))
    print(f"Wrote {file}.")
