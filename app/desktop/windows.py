"""Entries on Windows: shortcuts in the Start menu and in its Startup folder."""

import subprocess
import sys
from pathlib import Path

import pythoncom
from platformdirs import user_config_path
from win32com.shell import shell, shellcon

from app.desktop.entry import KIOSK, Entry, write_icon
from study.errors import StudyError

_CREATE = 0x8000  # CSIDL_FLAG_CREATE: a new account may lack the folder.


def place(entry: Entry) -> Path:
    folder = shellcon.CSIDL_STARTUP if entry is KIOSK else shellcon.CSIDL_PROGRAMS
    path = shell.SHGetFolderPath(0, folder | _CREATE, None, 0)
    return Path(path) / f"{entry.name}.lnk"


def write(entry: Entry) -> None:
    write_icon(_icon(entry))
    try:
        link = pythoncom.CoCreateInstance(
            shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
        )
        link.SetPath(str(Path(sys.executable).with_name("pythonw.exe")))  # It opens no console.
        link.SetArguments(subprocess.list2cmdline(entry.arguments))
        link.SetDescription(entry.comment)
        link.SetIconLocation(str(_icon(entry)), 0)
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(place(entry)), 0)
    except pythoncom.com_error as error:
        raise StudyError(f"{place(entry)}: {error.strerror}") from error


def remove(entry: Entry) -> None:
    place(entry).unlink(missing_ok=True)
    _icon(entry).unlink(missing_ok=True)


def _icon(entry: Entry) -> Path:
    return user_config_path("atrium", appauthor=False) / f"{entry.word}.ico"
