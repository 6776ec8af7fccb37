"""`predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import root


@root.command()
def predict(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A model saved by `atrium fit`.")],
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A study's folder, or a table.")],
) -> None:
    """Print CSV: a saved model's probabilities for each answer."""
    from app.analysis.predictions import predict_saved
    from study.tables.spreadsheet import write_csv

    predicted = predict_saved(file, source)
    for note in predicted.attrs["notes"]:
        print(note, file=sys.stderr)
    write_csv(predicted, sys.stdout)
