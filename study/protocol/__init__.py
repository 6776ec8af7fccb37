"""The course of a visit, as a state machine on an injected clock.

A view draws `VisitMachine.screen`, calls `shown` once it is painted, `press` for what the person
does, and `tick` as time passes. The kiosk and simulated participants are two such views.
"""

from study.protocol.clock import ManualClock, SystemClock
from study.protocol.machine import VisitMachine
from study.protocol.outline import visit_length_s
from study.protocol.screens import Button, Device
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
