"""What a tab shows before there are any answers."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from app.lab.frame.context import LabContext
from app.lab.widgets.parts import STRETCH, button, card, label, row

CROWD_TEXT = (
    "A simulated crowd answers in a study of its own. It judges by a planted reward, and within a "
    "minute you can watch the model find it."
)


def ways_to_try(context: LabContext) -> tuple[QPushButton, QPushButton]:
    return (
        button("Start a simulated crowd", context.crowd_wanted.emit, "primary"),
        button("Take part yourself", lambda: context.kiosk_wanted.emit(["--windowed"])),
    )


def invitation(context: LabContext, heading: str, text: str) -> QFrame:
    lines = [label(heading, "heading"), label(text, "muted"), label(CROWD_TEXT, "muted")]
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    box = card(*lines, row(STRETCH, *ways_to_try(context), STRETCH, margin=(0, 8)))
    box.layout().setContentsMargins(24, 36, 24, 28)  # type: ignore[union-attr]
    return box
