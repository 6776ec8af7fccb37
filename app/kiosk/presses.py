"""When, and with what, a press was made."""

from PySide6.QtGui import QInputDevice, QInputEvent, QKeyEvent, QTouchEvent

from app.kiosk import x11
from study.protocol import Device
from study.system.clocks import input_stamp_age_ms

# Longer than the supervisor lets the screens stand still, so that no queued press passes for new.
_LONGEST_QUEUED_MS = 12_000


def age_s(event: QInputEvent) -> float:
    """How long ago the event happened, so that time spent in a queue is not counted as delay.

    A stamp that is plainly on some other clock is not used.
    """
    age_ms = input_stamp_age_ms(event.timestamp())
    return age_ms / 1000 if event.timestamp() and age_ms <= _LONGEST_QUEUED_MS else 0.0


def device_of(event: QInputEvent) -> Device:
    if isinstance(event, QKeyEvent):
        return Device.KEYBOARD
    kinds = QInputDevice.DeviceType
    direct = event.deviceType() in (kinds.TouchScreen, kinds.Stylus)
    return Device.TOUCH if direct or isinstance(event, QTouchEvent) else Device.MOUSE


class HeldKeys:
    """A record of released keys, to tell a fresh press from the repeats of a held one."""

    def __init__(self) -> None:
        self._released: tuple[int, int] | None = None

    def is_fresh(self, press: QKeyEvent) -> bool:
        # X11 repeats a key as a release and a press with one time stamp. Qt marks the pair only
        # if both have arrived by the time it looks.
        twin = self._released == (press.key(), press.timestamp())
        return not (press.isAutoRepeat() or (twin and x11.in_use()))

    def release(self, release: QKeyEvent) -> None:
        self._released = release.key(), release.timestamp()
