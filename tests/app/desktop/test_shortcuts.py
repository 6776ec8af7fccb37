import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QImage
from typer.testing import CliRunner

from app import api
from app.cli.main import root
from app.desktop import __main__ as started
from app.desktop import freedesktop, macos, shortcuts
from app.desktop.entry import KIOSK, WINDOW
from study.errors import StudyError

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="these entries start through sh")


def atrium(*arguments):
    return CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def awkward_python(tmp_path, monkeypatch):
    """In a folder with an awkward name, a `python` that prints its arguments."""
    python = tmp_path / "a b=c 'd' \"e\" 100%f & $g `h` \\i é" / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    return python


def test_each_entry_can_be_added_twice_and_undone_without_trace(ready_study, home):
    for _ in range(2):
        assert "is in the desktop's menu" in atrium("shortcut")
        assert str(ready_study.folder) in atrium("autostart", ready_study.folder)
    assert shortcuts.is_in_menu()
    assert atrium("autostart") == f"The kiosk of {ready_study.folder} starts when you log in.\n"
    assert "no longer" in atrium("shortcut", "--remove")
    assert "No kiosk" in atrium("autostart", "--remove")
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_study_with_no_pin_does_not_start_unattended(study):
    with pytest.raises(StudyError, match="needs a PIN"):
        shortcuts.set_autostart(study.folder)
    assert shortcuts.autostart() is None


def test_one_kiosk_replaces_another_and_only_its_own_study_undoes_it(ready_study, tmp_path):
    other = shutil.copytree(ready_study.folder, tmp_path / "other")
    first = api.Study.open(ready_study.folder)
    first.autostart()
    assert f"That of {ready_study.folder} no longer" in shortcuts.set_autostart(other)
    with pytest.raises(StudyError, match="other"):
        first.autostart(remove=True)
    shutil.rmtree(other)
    assert "No kiosk" in shortcuts.remove_autostart(other)


def test_at_login_a_study_that_has_gone_is_named_in_a_dialog(ready_study, monkeypatch):
    monkeypatch.chdir(ready_study.folder.parent)
    shortcuts.set_autostart(ready_study.folder.name, name="-foyer 1")
    shutil.rmtree(ready_study.folder)
    monkeypatch.setattr(started, "_show", (shown := []).append)
    monkeypatch.setattr(started.signal, "signal", lambda *_: None)
    assert started.main(KIOSK.word) == 1
    assert str(ready_study.folder) in shown[0]


@pytest.mark.skipif(
    not (shutil.which("desktop-file-validate") and shutil.which("gio")),
    reason="needs desktop-file-validate and gio",
)
@pytest.mark.parametrize("entry", [WINDOW, KIOSK], ids=lambda entry: entry.word)
def test_glib_starts_a_valid_desktop_entry(entry, awkward_python, monkeypatch):
    file = freedesktop.place(entry)
    file.parent.mkdir(parents=True)
    freedesktop.write(entry)
    assert subprocess.run(["desktop-file-validate", file], capture_output=True).stdout == b""
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    printed = subprocess.check_output(["gio", "launch", file], text=True)
    assert printed == f"-P -m app.desktop {entry.word}\n"


@needs_sh
def test_on_macos_the_bundle_and_the_agent_start_this_python(
    awkward_python, ready_study, home, monkeypatch
):
    monkeypatch.setattr(shortcuts, "desktop", macos)
    shortcuts.add_to_menu()
    shortcuts.set_autostart(ready_study.folder)
    contents = home / "Applications" / "Atrium.app" / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    program = contents / "MacOS" / about["CFBundleExecutable"]
    assert subprocess.check_output([program]) == b"-P -m app.desktop window\n"
    assert QImage(str(contents / "Resources" / about["CFBundleIconFile"])).width() == 256
    (file,) = (home / "Library" / "LaunchAgents").iterdir()
    agent = plistlib.loads(file.read_bytes())
    assert (file.name, agent["RunAtLoad"]) == (agent["Label"] + ".plist", True)
    assert subprocess.check_output(agent["ProgramArguments"]) == b"-P -m app.desktop kiosk\n"
    shortcuts.remove_from_menu()
    assert not contents.parent.exists()


def test_on_macos_another_application_of_the_same_name_is_kept(home, monkeypatch):
    monkeypatch.setattr(shortcuts, "desktop", macos)
    (theirs := home / "Applications" / "Atrium.app" / "Contents").mkdir(parents=True)
    for change in (shortcuts.add_to_menu, shortcuts.remove_from_menu):
        with pytest.raises(StudyError, match="another application"):
            change()
    assert theirs.is_dir()


@pytest.mark.skipif(sys.platform != "win32", reason="needs the Windows shell")
def test_on_windows_the_shortcut_starts_a_python_with_no_console():
    import pythoncom
    from win32com.shell import shell

    shortcuts.add_to_menu()
    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(shortcuts.desktop.place(WINDOW)))
    assert Path(link.GetPath(0)[0]).samefile(Path(sys.executable).with_name("pythonw.exe"))
    assert link.GetArguments() == "-P -m app.desktop window"
    assert QImage(link.GetIconLocation()[0]).width() == 256
