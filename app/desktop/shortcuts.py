"""Adding and removing the two entries. Each call that changes one gives what to tell the user."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path

from app.desktop.entry import KIOSK, WINDOW, Entry
from study.errors import StudyError

if sys.platform == "win32":
    from app.desktop import windows as desktop
elif sys.platform == "darwin":
    from app.desktop import macos as desktop
else:
    from app.desktop import freedesktop as desktop


@dataclass(frozen=True)
class Autostart:
    """The kiosk that starts at log-in. It fills the screen, so there is one at most."""

    study: Path
    name: str


def is_in_menu() -> bool:
    return desktop.place(WINDOW).exists()


def add_to_menu() -> str:
    _write(WINDOW)
    return f"Atrium is in the desktop's menu, as {desktop.place(WINDOW)}."


def remove_from_menu() -> str:
    was_there = is_in_menu()
    desktop.remove(WINDOW)
    return f"Atrium {'is no longer' if was_there else 'was not'} in the desktop's menu."


def autostart() -> Autostart | None:
    if not desktop.place(KIOSK).exists():
        return None
    try:
        choice = json.loads(_choice_file().read_bytes())
        return Autostart(Path(choice["study"]), str(choice["name"]))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def describe_autostart() -> str:
    chosen = autostart()
    return f"{f'The kiosk of {chosen.study}' if chosen else 'No kiosk'} starts when you log in."


def set_autostart(folder: str | Path, name: str = "") -> str:
    """Start this study's locked kiosk at each log-in, in place of any other's."""
    from study.design.tomlfiles import write_text
    from study.folder import Study
    from study.pin import read_pin

    study, earlier = Study.open(folder), autostart()
    # Otherwise the kiosk opens on a form for both, and a passer-by could choose the PIN.
    if not (read_pin(study) and study.settings().consent.contact.strip()):
        raise StudyError(
            f"{study.folder} needs a PIN and contact details before its kiosk starts unattended. "
            "Start the locked kiosk once: it asks for both."
        )
    path = study.folder.resolve()
    _choice_file().parent.mkdir(parents=True, exist_ok=True)
    write_text(_choice_file(), json.dumps({"study": str(path), "name": name}))
    _write(KIOSK)
    replaced = (
        f" That of {earlier.study} no longer does." if earlier and earlier.study != path else ""
    )
    return describe_autostart() + replaced


def remove_autostart(folder: str | Path | None = None) -> str:
    """With a `folder`, which need not exist any more, another study's kiosk is left to start."""
    chosen = autostart()
    if folder and chosen and chosen.study != Path(folder).resolve():
        raise StudyError(f"It is the kiosk of {chosen.study} that starts at log-in, not {folder}.")
    desktop.remove(KIOSK)
    _choice_file().unlink(missing_ok=True)
    return describe_autostart()


def _write(entry: Entry) -> None:
    desktop.place(entry).parent.mkdir(parents=True, exist_ok=True)
    desktop.write(entry)


def _choice_file() -> Path:
    return user_config_path("atrium", appauthor=False) / "autostart.json"
