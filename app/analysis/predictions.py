"""Asking a saved model of any kind about a study or a table."""

from pathlib import Path

import pandas as pd

from modeling.saved import SavedModel
from study.tables.reading.options import NO_OPTIONS, TableOptions


def predict_saved(
    file: Path, source: Path, options: TableOptions = NO_OPTIONS, *, personal: bool = False
) -> pd.DataFrame:
    """`attrs["notes"]` says how a table was read. Only the file's kind of model is imported."""
    if (saved := SavedModel.read(file)).kind in ("mobt", "reward"):
        from app.analysis.reward.predictions import predict
        from modeling.reward import Reward

        return predict(Reward.from_saved(saved), source, options, personal=personal)
    from app.analysis import charm
    from modeling.charm import Oracle

    return charm.predict(Oracle.load(file), source, options)
