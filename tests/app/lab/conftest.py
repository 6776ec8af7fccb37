import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMessageBox

from app.lab.frame.window import LabWindow
from app.lab.work.worker import end_workers


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    for kind in ("DATA", "CONFIG", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path / "data"))


@pytest.fixture
def until(qtbot):
    """Waits for a worker, whose low priority makes it slow on a busy machine."""
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=180_000)


@pytest.fixture
def open_window(qapp, tmp_path, until):
    windows = []

    def opened(study):
        window = LabWindow(study, QSettings(str(tmp_path / "window.ini"), QSettings.IniFormat))
        windows.append(window)
        window.show()
        until(lambda: window.context.open.loaded)
        return window

    yield opened
    for window in windows:
        window.context.open.close()
        end_workers(window)
        window.hide()
        window.deleteLater()


@pytest.fixture
def window(open_window, study):
    return open_window(study)


@pytest.fixture
def answer(monkeypatch):
    """Has every question answered with the button of this name."""

    def with_button(name):
        def press(box):
            next(button for button in box.buttons() if button.text() == name).click()

        monkeypatch.setattr(QMessageBox, "exec", press)

    return with_button


@pytest.fixture
def said():
    return lambda window: " ".join(notice.text.text() for notice in window.context.notices.shown)
