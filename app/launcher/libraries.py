"""The system libraries that Linux needs and wheels do not bring."""

import ctypes
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

# Debian's name for a package, and a library or program that shows it is there on any Linux.
# Fonts have none: where there is no apt, the desktop's own are taken to do.
_FOR_THE_APP = {
    "fonts-dejavu-core": None,
    "fonts-noto-core": None,
    "libdbus-1-3": "libdbus-1.so.3",
    "libegl1": "libEGL.so.1",
    "libfontconfig1": "libfontconfig.so.1",
    "libgl1": "libGL.so.1",
    "libglib2.0-0": "libglib-2.0.so.0",
    "libgssapi-krb5-2": "libgssapi_krb5.so.2",
    "libportaudio2": "libportaudio.so.2",
    "libx11-xcb1": "libX11-xcb.so.1",
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-image0": "libxcb-image.so.0",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-randr0": "libxcb-randr.so.0",
    "libxcb-render-util0": "libxcb-render-util.so.0",
    "libxcb-shape0": "libxcb-shape.so.0",
    "libxcb-sync1": "libxcb-sync.so.1",
    "libxcb-xfixes0": "libxcb-xfixes.so.0",
    "libxcb-xkb1": "libxcb-xkb.so.1",
    "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
}
_NEEDS: dict[str, dict[str, str | None]] = {
    "kiosk": _FOR_THE_APP,
    # robosuite compiles a dependency, and renders through OSMesa.
    "sim": {"gcc": "gcc", "libc6-dev": None, "python3-dev": None, "libosmesa6": "libOSMesa.so.8"},
    "test": {
        "desktop-file-utils": "desktop-file-validate",
        "libglib2.0-bin": "gio",
        "openbox": "openbox",
        "xauth": "xauth",
        "xdotool": "xdotool",
        "xvfb": "Xvfb",
    },
}


def provide_libraries(parts: frozenset[str], *, may_install: bool) -> bool:
    """Install what is missing with apt, or else name it. Gives whether all is there.

    The launcher goes on either way, since commands that open no window need none of them.
    """
    if sys.platform != "linux":
        return True
    has_apt = bool(shutil.which("apt-get") and shutil.which("dpkg-query"))
    missing = _missing(parts, has_apt)
    if missing and has_apt and may_install:
        _install_with_apt(list(missing))
        missing = _missing(parts, has_apt)
    if missing:
        remedy = (
            f"To install them: sudo apt-get install {' '.join(missing)}"
            if has_apt
            else "Install the packages that provide these files, with your package manager."
        )
        names = ", ".join(evidence or package for package, evidence in missing.items())
        print(f"This system lacks {names}.\nParts of Atrium need them. {remedy}", file=sys.stderr)
    return not missing


def _missing(parts: frozenset[str], has_apt: bool) -> dict[str, str | None]:
    needs = {name: shown for part in sorted(parts) for name, shown in _NEEDS.get(part, {}).items()}
    if not find_spec("ensurepip"):
        needs[f"python3.{sys.version_info.minor}-venv"] = None
    return {
        package: evidence
        for package, evidence in needs.items()
        if not (_is_present(evidence) if evidence else not has_apt or _is_installed(package))
    }


def _is_present(name: str) -> bool:
    if ".so" not in name:
        return bool(shutil.which(name))
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def _is_installed(package: str) -> bool:
    command = ["dpkg-query", "--show", "--showformat=${Status}", package]
    return b"ok installed" in subprocess.run(command, capture_output=True).stdout


def _install_with_apt(packages: list[str]) -> None:
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if as_root and not shutil.which("sudo"):
        return
    print(f"About to install these system packages with apt: {' '.join(packages)}", file=sys.stderr)
    subprocess.run([*as_root, "apt-get", "update", "-qq"], stdout=sys.stderr)
    install = ["apt-get", "install", "--no-install-recommends", *packages]
    trial = subprocess.run(
        ["env", "LC_ALL=C", *install, "--assume-no"], capture_output=True, text=True
    )
    for line in trial.stdout.splitlines():
        if line.startswith(("Need to get", "After this operation")):
            print(line, file=sys.stderr)
    unattended = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive"]
    subprocess.run([*unattended, *install, "-y", "-qq"], stdout=sys.stderr)
