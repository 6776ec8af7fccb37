"""The groups that commands register with, and the parameters that they share."""

from pathlib import Path
from typing import Annotated

import typer

root = typer.Typer(
    help="Study how people judge robots. `atrium [STUDY]` opens the researcher window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
imports = typer.Typer(name="import", help="Bring other data into a study.", no_args_is_help=True)
fit = typer.Typer(name="fit", help="Fit CHARM or MOBT.", no_args_is_help=True)
reproduce = typer.Typer(name="reproduce", help="Run a paper's experiments.", no_args_is_help=True)

StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
SaveTo = Annotated[Path | None, typer.Option("--save", metavar="FILE", help="Save the model.")]
