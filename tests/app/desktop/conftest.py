import sys

import pytest

from app.desktop import shortcuts
from study.design.settings import Settings
from study.design.tomlfiles import update_toml
from study.folder import Study
from study.pin import set_pin


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps every entry out of the real desktop."""
    folder = tmp_path / "home"
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder))
    for kind in ("DATA", "CONFIG", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(folder / kind.lower()))
    if sys.platform == "win32":
        monkeypatch.setattr(shortcuts.desktop, "place", lambda entry: folder / f"{entry.name}.lnk")
    return folder


@pytest.fixture
def ready_study(tmp_path):
    study = Study.create(tmp_path / "-Zoë's 100% & %PATH% $HOME 研究")
    set_pin(study, "1234")
    update_toml(study.settings_file, Settings, {"consent.contact": "lab@example.org"})
    return study
