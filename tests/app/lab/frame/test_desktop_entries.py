import sys

import pytest
from PySide6.QtWidgets import QMenu

from app.desktop import shortcuts


def opened_entry(window, words):
    for menu in window.menuBar().findChildren(QMenu):
        for entry in menu.actions():
            if words in entry.text().replace("&", ""):
                menu.aboutToShow.emit()
                return entry
    raise LookupError(words)


@pytest.mark.skipif(sys.platform != "linux", reason="it would change this account's real menu")
def test_the_ticks_follow_the_desktop_and_a_refusal_leaves_none(window, until, said):
    for ticked in (False, True):
        entry = opened_entry(window, "desktop's menu")
        assert entry.isChecked() == ticked
        entry.trigger()
        until(lambda: not window.context.notices.tasks)
        assert shortcuts.is_in_menu() != ticked
    opened_entry(window, "at log-in").trigger()
    until(lambda: "needs a PIN" in said(window))
    assert not opened_entry(window, "at log-in").isChecked()
