"""Asking a saved model of either kind about a study or a table."""

from pathlib import Path

import pandas as pd

from modeling.saved import SavedModel
from study.tables.reading.options import NO_OPTIONS, TableOptions


def predict_saved(file: Path, source: Path, options: TableOptions = NO_OPTIONS) -> pd.DataFrame:
    """`attrs["notes"]` says how a table was read. Only the file's kind of model is imported."""
    if (saved := SavedModel.read(file)).kind == "mobt":
        from app.analysis.mobt.predictions import predict
        from modeling.mobt import Model

        return predict(Model.from_saved(saved), source, options)
    from app.analysis import charm
    from modeling.charm import Oracle

    return charm.predict(Oracle.load(file), source, options)
