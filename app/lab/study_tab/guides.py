"""Cards that lead a newcomer through the Study tab."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from app.lab.frame.context import LabContext
from app.lab.widgets.empty import CROWD_TEXT, ways_to_try
from app.lab.widgets.parts import STRETCH, button, card, label, row


def first_steps(context: LabContext, show_page: Callable[[str], object]) -> list[QFrame]:
    pages = {
        "Clips": "Add your own videos, or watch those that are here.",
        "Visit": "Lay out the visit: consent, questions, trials and debriefing.",
        "Conditions": "If people are to differ in what they are told or shown, say how.",
        "Wording": "Reword any text, or add a language.",
        "Plan": "See how many people you need, and try your study on a simulated crowd.",
    }
    kiosks = {
        "Preview": ("Go through a visit. A preview stores nothing.", ["--preview"]),
        "Start the kiosk": ("Lock the screen for passers-by. It asks you for a PIN.", []),
    }
    steps = [
        *((text, button(page, partial(show_page, page), "quiet")) for page, text in pages.items()),
        *(
            (text, button(words, partial(context.kiosk_wanted.emit, options), "quiet"))
            for words, (text, options) in kiosks.items()
        ),
    ]
    lines = [
        row(label(f"{number}.  {text}", wrap=False), STRETCH, link)
        for number, (text, link) in enumerate(steps, 1)
    ]
    example = button(
        "A worked example", partial(context.manual_wanted.emit, "building.md"), "quiet"
    )
    return [
        guide("See it work", CROWD_TEXT, *ways_to_try(context)),
        card(row(label("Run your own", "heading"), STRETCH, example), *lines),
    ]


def guide(heading: str, text: str, *buttons: QWidget) -> QFrame:
    return card(label(heading, "heading"), label(text, "muted"), row(*buttons, STRETCH))
