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
fit = typer.Typer(name="fit", help="Fit a reward, MOBT or CHARM.", no_args_is_help=True)
reproduce = typer.Typer(name="reproduce", help="Run a paper's experiments.", no_args_is_help=True)

StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
FitSource = Annotated[
    Path, typer.Argument(metavar="SOURCE", help="A study's folder, or a comparisons table.")
]
Objectives = Annotated[
    int | None,
    typer.Option(metavar="D", min=1, help="How many. By default, held-out answers decide."),
]
FitTask = Annotated[str | None, typer.Option(help="Fit this task of the study alone.")]
FitSeed = Annotated[int, typer.Option(min=0, help="Seeds the folds and the draws.")]


def _safe_output(path: Path | None) -> Path | None:
    """Checked as the command starts, so that no long fit ends in a refusal."""
    if path:
        from modeling.saved import refuse_to_replace
        from study.outputs import require_safe_output

        require_safe_output(path)
        refuse_to_replace(path)
    return path


SaveTo = Annotated[
    Path | None,
    typer.Option("--save", metavar="FILE", help="Save the model.", callback=_safe_output),
]

# Wherever a table is read. `TableOptions.from_flags` takes them in this order.
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="OURS=THEIRS",
        help="Read the file's column THEIRS as Atrium's OURS. OURS= reads none. Can be repeated.",
    ),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--label",
        metavar="THEIRS=OURS",
        help="Read the answer THEIRS as OURS. THEIRS= means no answer. Can be repeated.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The file's, such as mac-roman or cp1250."),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where", metavar="COLUMN=CELL", help="Read only the rows with CELL in the file's COLUMN."
    ),
]
