import re
from itertools import combinations, pairwise

import pytest
import tomlkit
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QAccessible

from app.kiosk.pages.reading import Scroll
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import Arrow, Tone
from app.kiosk.widgets.text import Label
from app.kiosk.widgets.video_pane import VideoPane
from study.design.wording import read_wording
from study.protocol import Button
from study.protocol.screens import Debriefing, OutOfOrder, Overview, Thanks, Trouble
from tests.inputs.designs import write_every_kind
from tests.visits import RATINGS_ONLY, asking

HEBREW = "עד כמה הרובוט הצליח במשימה שראיתם זה עתה על המסך "
# The last is 1366 by 768 at a scale of 150%.
SIZES = [(1366, 768), (768, 1366), (3840, 2160), (1280, 1024), (911, 512)]


def translated(text):
    """Twice as long, in a right-to-left script."""
    return " ".join([(HEBREW * 30)[: 2 * len(text) + 4].strip(), *re.findall(r"\{\w+\}", text)])


def write_questions(study, say):
    items = [
        {"id": f"Q{n}", "domain": "trust", "text": say("x" * 90), "options": [say("x" * 20)] * n}
        for n in (5, 7, 11)
    ]
    study.questionnaire_file.write_text(tomlkit.dumps({"items": items}), encoding="utf-8")


def translate(study):
    texts = {k: translated(v) for k, v in read_wording().texts.items() if "language" not in k}
    lines = (f'{key} = "{text}"' for key, text in texts.items())
    study.wording_file.write_text("\n".join(lines), encoding="utf-8")
    write_questions(study, translated)
    boxes = [translated("x" * 20)] * 4
    study.change_settings(
        {
            "consent.text": translated("x" * 600),
            "consent.tick_boxes": boxes,
            "consent.contact": "מעבדה",
        }
    )


def tour(start, size, inspect):
    """Call `inspect` with the kiosk on every kind of screen."""
    kiosk = start({"ratings.rollouts": 3, "ratings.max_windows": 1, "comparisons.count": 1}, size)
    kiosk.walk(asking, inspect=lambda: inspect(kiosk))
    kiosk.mouse(Button.STOP)
    inspect(kiosk)
    kiosk.wait(1)
    kiosk.mouse(Button.BACK)
    kiosk.walk(lambda screen: hasattr(screen, "emblem"))
    kiosk.wait(45)
    inspect(kiosk)
    kiosk.wait(1)
    kiosk.mouse(Button.YES)
    kiosk.walk(Thanks, inspect=lambda: inspect(kiosk))
    kiosk.window.present(OutOfOrder(Trouble.CANNOT_SAVE), lambda: None, "3469-3469")
    inspect(kiosk)


def check_layout(kiosk):
    window, where = kiosk.window, kiosk.protocol.screen
    labels = [label for label in kiosk.visible(Label) if label.text()]
    widgets = [*labels, *kiosk.visible(), *kiosk.visible(VideoPane)]
    areas = [QRect(widget.mapTo(window, QPoint()), widget.size()) for widget in widgets]
    assert all(window.rect().contains(area) for area in areas), where
    assert not any(a.intersects(b) for a, b in combinations(areas, 2)), where
    for target in kiosk.visible():
        assert min(target.width(), target.height()) >= 48, (where, target.words)
        described = QAccessible.queryAccessibleInterface(target)
        assert described.text(QAccessible.Name) == (target.words or target.accessibleName()) != ""
    rooms = [(t, t.areas()[1]) for t in kiosk.visible() if not isinstance(t, Arrow)]
    for widget, room in [*rooms, *((label, label.rect()) for label in labels)]:
        typeset = widget.typeset()
        assert typeset.width <= room.width() + 1, where
        assert typeset.height <= room.height() or isinstance(widget, Scroll), where
        assert typeset.pixels >= 11 * window.look.unit, where


@pytest.mark.parametrize(
    ("size", "language"),
    [(SIZES[0], "english"), *((size, "long right-to-left") for size in SIZES)],
    ids=str,
)
def test_nothing_clips_overlaps_or_is_too_small_to_press(start, study, size, language):
    if language == "english":
        write_questions(study, lambda text: ("How so " * 20)[: len(text)])
    else:
        translate(study)
    tour(start, size, check_layout)


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_every_kind_of_question_and_the_debriefing_fit_every_screen(start, study, size):
    translate(study)
    write_every_kind(study, lambda text: translated(text[:40]) + text[-1])
    changes = {"visit.questionnaire": True, "debriefing.text": translated("x" * 600)}
    kiosk = start(RATINGS_ONLY | changes | {"languages": [f"l{n}" for n in range(8)]}, size)
    kiosk.skip_to(lambda screen: isinstance(screen, Overview), lambda: check_layout(kiosk))
    for choice in (Button.STOP, Button.KEEP):
        kiosk.wait(1)
        kiosk.mouse(choice)
    assert isinstance(kiosk.protocol.screen, Debriefing)
    check_layout(kiosk)


def test_every_word_can_be_replaced(start, study):
    def check(kiosk):
        texts = [label.text() for label in kiosk.visible(Label)]
        texts += [
            widget.accessibleName() for widget in (*kiosk.visible(), *kiosk.visible(VideoPane))
        ]
        assert not re.search("[a-z]", " ".join(texts))

    translate(study)
    tour(start, SIZES[0], check)


def test_markup_in_a_researchers_text_is_shown_as_typed(start):
    kiosk = start({"consent.text": "<h1>x</h1>", "consent.tick_boxes": ["R&D <b>"]})
    kiosk.walk(lambda screen: hasattr(screen, "ticked"))
    (text,) = kiosk.visible(Scroll)
    assert text.typeset().width > 5 * text.typeset().pixels / 2
    assert kiosk.target(0).shortcut().isEmpty()


def contrast(one, other):
    """As WCAG 2.2 defines it."""

    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour.getRgbF()
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def test_contrast_meets_wcag_aa():
    for ground in (theme.NIGHT, theme.CARD):
        for ink in (theme.PAPER, theme.MIST, theme.AMBER, theme.SKY):
            assert contrast(ink, ground) >= 4.5
        for tone in Tone:
            fill, edge, ink = tone.colours()
            assert contrast(ink, fill or ground) >= 4.5
            assert contrast(edge or fill or ink, ground) >= 3


@pytest.mark.parametrize(("blink_hz", "changes"), [(2.0, 8), (0, 0)])
def test_the_prompt_blinks_at_its_setting_or_stays_lit(start, blink_hz, changes):
    kiosk = start(RATINGS_ONLY | {"ratings.blink_hz": blink_hz})
    kiosk.walk(asking)
    card, rims = kiosk.window.page.card, []
    for _ in range(42):
        rim = kiosk.window.grab(QRect(card.center().x(), card.bottom() - 1, 1, 1))
        rims.append(rim.toImage().pixelColor(0, 0) == theme.AMBER)
        kiosk.wait(0.05)
    assert rims[0]
    assert sum(a != b for a, b in pairwise(rims)) == changes
    assert kiosk.window.page.countdown.accessibleName() == "3 seconds left"
