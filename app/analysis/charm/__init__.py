"""CHARM on a study. Names are imported when first used, so that importing this costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.analysis.charm.analysis import CharmAnalysis
    from app.analysis.charm.importing import import_charm
    from app.analysis.charm.oracles import fit_oracle, predict
    from app.analysis.charm.reproduction import reproduce

__all__ = ["CharmAnalysis", "fit_oracle", "import_charm", "predict", "reproduce"]
_MODULES = {
    "CharmAnalysis": "analysis",
    "fit_oracle": "oracles",
    "import_charm": "importing",
    "predict": "oracles",
    "reproduce": "reproduction",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
