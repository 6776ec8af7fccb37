"""What passes between the supervisor and the process that shows the screens."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from study.folder import Study
from study.pin import Pin
from study.protocol import Setup
from study.protocol.outline import PreviewStart
from study.protocol.screens import OutOfOrder


@dataclass(frozen=True)
class Launch:
    """The supervisor's orders. With `notice`, that alone is shown, and no store is opened."""

    study: Study
    setup: Setup
    store_file: Path
    kiosk: str
    locked: bool
    preview: PreviewStart | None
    pin: Pin | None
    notice: OutOfOrder | None = None

    @property
    def needs_first_start(self) -> bool:
        return self.locked and not (self.pin and self.setup.settings.consent.contact.strip())


class Report(StrEnum):
    """The first word of each line that the screens send back. Any line is a sign of life."""

    IDLE = "idle"
    BUSY = "busy"
    ANSWERED = "answered"
    CONFIGURED = "configured"
    CANNOT_SAVE = "cannot_save"
    FAULT = "fault"
    CLOSED = "closed"
