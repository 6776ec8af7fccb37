"""The command that opens the researcher window."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import root
from study.errors import StudyError


@root.command("open")
def open_window(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[STUDY]", help="The study's folder; by default, a ready study."),
    ] = None,
) -> None:
    """Open the researcher window. `atrium [STUDY]` does the same."""
    from study.folder import Study, default_study

    study = Study.open(folder) if folder else None
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise StudyError("The window needs a display. `atrium --help` lists what works without.")
    from app.lab.frame.launch import run

    raise typer.Exit(run(study or default_study()))
