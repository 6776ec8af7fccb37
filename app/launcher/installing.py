"""Installing the parts that are missing from `.venv`."""

import sys
import tomllib
from pathlib import Path

from app.launcher.checkout import LIBRARIES, Checkout
from app.launcher.libraries import provide_libraries
from app.launcher.parts import EXTRAS, PARTS, LauncherError
from app.launcher.torch_build import prefer_cpu_build, system_without_torch
from app.launcher.transaction import locked, undone_on_failure
from app.launcher.venv_commands import Venv

# What must load before an install counts as done.
_MODULES = {
    "kiosk": ["app", "av", "pandas", "pydantic", "scipy", "typer", "PySide6"],
    "torch": ["torch"],
}


def install(checkout: Checkout, parts: frozenset[str], *, insist: bool = False) -> None:
    """Add `parts` to `.venv`, or leave it as it was. With `insist`, the record is not trusted."""
    if not insist and not checkout.unfinished.exists() and parts <= checkout.installed():
        # Only system libraries were missing. Asking for a password at each start would not do.
        if provide_libraries(checkout.installed(), may_install=False):
            checkout.record(checkout.installed() | {LIBRARIES})
        return
    with locked(checkout) as lock:
        recorded = checkout.installed() - {LIBRARIES}
        if parts <= recorded and not insist:  # Another launcher has just done it.
            return
        parts |= recorded
        available = available_parts(parts)
        libraries = {LIBRARIES} if provide_libraries(available, may_install=True) else set()
        try:
            with undone_on_failure(checkout):
                _install_packages(Venv(checkout, lock), available, recorded)
                checkout.record(parts | libraries)
        except LauncherError as error:
            raise LauncherError(f"{error} Nothing was changed in {checkout.venv}.") from None


def available_parts(parts: frozenset[str]) -> frozenset[str]:
    """Those that have wheels for this computer and this Python."""
    if "torch" in parts and (system := system_without_torch()):
        if "rl" in parts:
            raise LauncherError(f"This needs PyTorch, which has no build for {system}.")
        print(
            f"PyTorch has no build for {system}. Atrium runs without it, "
            "apart from training and neural models.",
            file=sys.stderr,
        )
        parts -= {"torch"}
    if "sim" in parts and sys.version_info >= (3, 14):
        lack = "The robot simulator needs Python 3.11 to 3.13"
        if "test" not in parts:
            raise LauncherError(f"{lack}. Install one, delete .venv, and run this again.")
        print(f"{lack}, so it and its tests are left out.", file=sys.stderr)
        parts -= {"sim"}
    return parts


def _install_packages(venv: Venv, parts: frozenset[str], recorded: frozenset[str]) -> None:
    if _is_usable(venv):
        _add(venv, parts, recorded)
        if _loads(venv, parts):
            return
    if venv.checkout.venv.exists():
        print(f"{venv.checkout.venv} does not work, and is being made afresh.", file=sys.stderr)
    venv.create()
    _add(venv, parts, frozenset())
    if not _loads(venv, parts):
        raise LauncherError("The packages do not load on this computer, as Python says above.")


def _is_usable(venv: Venv) -> bool:
    """Whether its Python will do, and it is where it was made: its scripts name that place."""
    script = venv.checkout.python.with_name("activate")
    return (
        venv.ask("-I", Path(__file__).with_name("suitable.py")) is not None
        and venv.ask("-m", "pip", "--version") is not None
        and script.is_file()
        and _letters(str(venv.checkout.venv)) in _letters(script.read_text("utf-8", "replace"))
    )


def _letters(text: str) -> str:
    """Versions of Python quote the path differently."""
    return "".join(filter(str.isalnum, text)).casefold()


def _loads(venv: Venv, parts: frozenset[str]) -> bool:
    return venv.imports([module for part in sorted(parts) for module in _MODULES.get(part, [])])


def _add(venv: Venv, parts: frozenset[str], recorded: frozenset[str]) -> None:
    if new := [PARTS[part] for part in PARTS if part in parts - recorded]:
        print(
            f"About to install into {venv.checkout.venv}, where missing: "
            + "; ".join(f"{name} (about {size:,} MB)" for name, size in new),
            file=sys.stderr,
        )
    project = tomllib.loads(venv.checkout.project.read_text("utf-8"))["project"]
    torch = [line for line in project["dependencies"] if line.startswith("torch")]
    # Without a wheel, pip would spend minutes on a build that fails.
    venv.install("--only-binary=:all:", *(d for d in project["dependencies"] if d not in torch))
    later = [line for extra in parts & EXTRAS for line in project["optional-dependencies"][extra]]
    if "torch" in parts:
        prefer_cpu_build(venv)
        later += torch
    if later:
        venv.install(*later)
    if not recorded:
        venv.install("--no-deps", "--editable", ".")
        _make_path_file_ascii(venv.checkout)
        # A kiosk's own account may not write here, and would compile the source at every start.
        venv.ask("-m", "compileall", "-q", "app", "study", "modeling")


def _make_path_file_ascii(checkout: Checkout) -> None:
    """The file that puts the clone on the path is UTF-8, and before 3.12.4 Python reads it in the
    system's code page. On Windows, a name such as Zoë would lose the clone."""
    if not str(checkout.root).isascii():
        for file in checkout.venv.glob("[Ll]ib/**/site-packages/*atrium_study.pth"):
            file.unlink()
            file.write_text(f"import sys; sys.path.append({str(checkout.root)!a})\n", "ascii")
