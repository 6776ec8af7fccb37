"""Entries on macOS: an application bundle, and an agent of launchd (see launchd.plist(5))."""

import platform
import plistlib
import shutil
import sys
from pathlib import Path

from app.desktop.entry import KIOSK, Entry, write_icon
from study.errors import StudyError

_BUNDLE = "org.atrium-study.window"
_AGENT = "org.atrium-study.kiosk"


def place(entry: Entry) -> Path:
    if entry is KIOSK:
        return Path.home() / "Library" / "LaunchAgents" / f"{_AGENT}.plist"
    return Path.home() / "Applications" / f"{entry.name}.app"


def write(entry: Entry) -> None:
    if entry is KIOSK:
        place(entry).write_bytes(plistlib.dumps(_agent(entry)))
    else:
        remove(entry)
        _write_bundle(entry, place(entry) / "Contents")


def remove(entry: Entry) -> None:
    path = place(entry)
    if entry is KIOSK:
        path.unlink(missing_ok=True)
    elif path.exists():
        about = path / "Contents" / "Info.plist"
        if not about.is_file() or _BUNDLE.encode() not in about.read_bytes():
            raise StudyError(f"{path} is another application. Rename or move it first.")
        shutil.rmtree(path)


def _agent(entry: Entry) -> dict[str, object]:
    """With no KeepAlive, so that a kiosk that is closed with its PIN stays closed."""
    return {
        "Label": _AGENT,
        "ProgramArguments": [sys.executable, *entry.arguments],
        "RunAtLoad": True,
        "LimitLoadToSessionType": "Aqua",
        "ProcessType": "Interactive",  # Otherwise launchd limits its processor and disk.
    }


def _write_bundle(entry: Entry, contents: Path) -> None:
    about = {
        "CFBundleIdentifier": _BUNDLE,
        "CFBundleName": entry.name,
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": "atrium",
        "CFBundleIconFile": "atrium.icns",
        # A script has no architecture, and under Rosetta the installed wheels would not load.
        "LSArchitecturePriority": [platform.machine()],
        "LSUIElement": True,  # The window is another process, with its own place in the Dock.
    }
    script = contents / "MacOS" / "atrium"
    script.parent.mkdir(parents=True)
    (contents / "Info.plist").write_bytes(plistlib.dumps(about))
    script.write_bytes(f"#!/bin/sh\n{entry.shell_command}\n".encode())
    script.chmod(0o755)
    write_icon(contents / "Resources" / "atrium.icns")
