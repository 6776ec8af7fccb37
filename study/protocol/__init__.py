"""The course of a visit, as a state machine on an injected clock.

A view draws `VisitMachine.screen`, calls `shown` once it is painted, `press` for what the person
does, and `tick` as time passes. The kiosk and simulated participants are two such views.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from study.protocol.clock import ManualClock, SystemClock
from study.protocol.screens import Button, Device

if TYPE_CHECKING:
    from study.protocol.machine import VisitMachine
    from study.protocol.outline import visit_length_s
    from study.protocol.setup import Setup

__all__ = [
    "Button",
    "Device",
    "ManualClock",
    "Setup",
    "SystemClock",
    "VisitMachine",
    "visit_length_s",
]

# These build on the store, which builds on the kinds of trial, which may build on `screens` and
# `stages.stage`. So they are imported when first asked for.
_MODULES = {"VisitMachine": "machine", "visit_length_s": "outline", "Setup": "setup"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
