import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from app.kiosk.widgets.inputs import Slider, TextBox
from study.protocol import Button
from study.protocol.screens import Attract, Consent, Language, Question, TextPage
from tests.inputs.designs import write_every_kind
from tests.visits import RATINGS_ONLY

ASKING = RATINGS_ONLY | {"visit.questionnaire": True}
STORED = "SELECT item, coalesce(value, chosen, text), declined FROM responses"


@pytest.fixture
def kiosk(start, study):
    write_every_kind(study)
    kiosk = start(ASKING)
    kiosk.walk(Question)
    return kiosk


@pytest.mark.parametrize("device", ["mouse", "touch"])
def test_every_kind_is_answered_by_pointing_alone(kiosk, device):
    def press(*words):
        for word in words:
            kiosk.wait(0.5)
            getattr(kiosk, device)(next(t for t in kiosk.visible() if t.words == word).choice)

    press("Agree", "7", "Prefer not to say")
    kiosk.wait(0.5)
    (slider,) = kiosk.visible(Slider)
    assert not kiosk.target(Button.NEXT).isEnabled()
    getattr(kiosk, device)(slider.choice, QPoint(slider.width() // 2 - 5, 0))
    press("Next", "Pet 1", "Pet 8", "Pet 0", "Pet 1", "Next", "4", "4", "Erase", "2", "Next")
    press("Skip this one")
    assert kiosk.protocol.rows(STORED) == [
        ("scale", 4, 0),
        ("ends", 7, 0),
        ("choice", None, 1),
        ("slider", 100, 0),
        ("choices", "1;9", 0),
        ("number", 42, 0),
        ("text", None, 0),
    ]


def test_every_kind_is_answered_by_keys_alone(kiosk):
    named = {">": Qt.Key_Right, "<": Qt.Key_Backspace, "!": Qt.Key_Return}
    for key in "472" + "3>!" + "29!" + "44<2!" + "a 1!" + "15392!":
        kiosk.wait(0.5)
        kiosk.key(named.get(key, key))
    assert isinstance(kiosk.protocol.screen, TextPage)
    answers = [answer for _, answer, _ in kiosk.protocol.rows(STORED)]
    assert answers == [4, 7, 2, 31, "2;9", 42, "a 1", 1, 5, 3, 90, 2]


def test_a_comment_outlasts_still_there_and_takes_nothing_from_the_clipboard(kiosk):
    kiosk.skip_to(lambda screen: screen.items[0].kind == "text")
    kiosk.wait(0.5)
    QApplication.clipboard().setText("somebody else's")
    kiosk.key(Qt.Key_V, Qt.ControlModifier)
    QTest.keyClicks(kiosk.visible(TextBox)[0], "<b>mine")
    kiosk.wait(46)
    kiosk.wait(1)
    kiosk.mouse(Button.YES)
    assert kiosk.visible(TextBox)[0].toPlainText() == "<b>mine"


def test_the_language_that_was_chosen_lasts_for_one_visit(start, study):
    french = '[language]\nname = "Français"\n[frame]\nstop = "Arrêter"\n[consent]\ntext = "Voilà."'
    (study.folder / "wording.fr.toml").write_text(french, encoding="utf-8")
    kiosk = start({"languages": ["en", "fr"]})
    kiosk.wait(1)
    assert [target.words for target in kiosk.visible()] == ["English", "Français"]
    kiosk.touch(Language("fr"))
    assert "Voilà." in [label.text() for label in kiosk.visible(QLabel)]
    kiosk.walk(Question)
    assert kiosk.target(Button.STOP).words == "Arrêter"
    kiosk.wait(45)
    kiosk.wait(15)
    assert kiosk.protocol.screen == Attract()
    kiosk.key("1")
    assert isinstance(kiosk.protocol.screen, Consent)
    assert "Voilà." not in [label.text() for label in kiosk.visible(QLabel)]
