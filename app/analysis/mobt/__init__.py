"""MOBT on a study or a table: the live reconstruction, predictions, suggestions and experiments."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.analysis.mobt.analysis import MobtAnalysis

__all__ = ["MobtAnalysis"]


def __getattr__(name: str) -> Any:
    # On demand, so that the window and `--help` can list the experiments without loading pandas.
    if name == "MobtAnalysis":
        from app.analysis.mobt.analysis import MobtAnalysis

        return MobtAnalysis
    raise AttributeError(name)
