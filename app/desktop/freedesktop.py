"""Entries on Linux, by freedesktop.org's Desktop Entry and Autostart specifications."""

import re
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from app.desktop.entry import ICON, KIOSK, Entry
from study.design.tomlfiles import write_text


def place(entry: Entry) -> Path:
    if entry is KIOSK:
        return user_config_path() / "autostart" / "atrium-kiosk.desktop"
    return user_data_path() / "applications" / "atrium.desktop"


def write(entry: Entry) -> None:
    # Through sh, because a program's own path may hold no `=`, nor a `%` under GLib.
    quoted = re.sub(r'["`$\\]', r"\\\g<0>", entry.shell_command).replace("%", "%%")
    keys = {
        "Type": "Application",
        "Name": entry.name,
        "Comment": entry.comment,
        "Exec": f'/bin/sh -c "{quoted}"',
        "Icon": str(ICON),
        "Categories": "Science;",
        "StartupWMClass": "Atrium",
    }
    lines = [f"{key}={_escaped(text)}\n" for key, text in keys.items()]
    write_text(place(entry), "".join(["[Desktop Entry]\n", *lines]))


def remove(entry: Entry) -> None:
    place(entry).unlink(missing_ok=True)


def _escaped(text: str) -> str:
    return text.translate(str.maketrans({"\\": r"\\", "\n": r"\n", "\t": r"\t", "\r": r"\r"}))
