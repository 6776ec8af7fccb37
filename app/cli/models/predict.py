"""`predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import Columns, Encoding, Labels, Where, root


@root.command()
def predict(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A model saved by `atrium fit`.")],
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A study's folder, or a table.")],
    personal: Annotated[
        bool, typer.Option("--personal", help="Use each person's earlier answers, with a reward.")
    ] = False,
    column: Columns = None,
    label: Labels = None,
    encoding: Encoding = None,
    where: Where = None,
) -> None:
    """Print CSV: a saved model's probabilities for each answer."""
    from app.analysis.predictions import predict_saved
    from study.tables.reading.options import TableOptions
    from study.tables.spreadsheet import write_csv

    options = TableOptions.from_flags(column, label, encoding, where)
    predicted = predict_saved(file, source, options, personal=personal)
    for note in predicted.attrs["notes"]:
        print(note, file=sys.stderr)
    write_csv(predicted, sys.stdout)
