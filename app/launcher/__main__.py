"""The launcher's command line: `atrium`'s own, and `test` and `install` besides.

A start that has nothing to install imports little, since the kiosk waits for it.
"""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[0] = str(ROOT)  # In place of this folder, which Python was told to run.

from app.launcher.checkout import Checkout  # noqa: E402
from app.launcher.parts import LauncherError, parts_for  # noqa: E402


def main(arguments: list[str]) -> None:
    checkout, parts = Checkout(ROOT), parts_for(arguments)
    only_install = arguments[:1] == ["install"]
    if only_install or not checkout.is_ready_for(parts):
        from app.launcher.installing import install

        install(checkout, parts, insist=only_install)
    if only_install:
        print(f"Atrium is installed in {checkout.venv}.", file=sys.stderr)
    elif arguments[:1] == ["test"]:
        os.chdir(ROOT)
        workers = ["--numprocesses", "2", "--dist", "worksteal"]
        _become([str(checkout.python), "-m", "pytest", *workers, *arguments[1:]])
    else:
        _become([*_atrium(checkout), *arguments])


def _atrium(checkout: Checkout) -> list[str]:
    """pip's script gives the process its name. But it misquotes some paths, and on Windows it
    cannot be replaced while it runs."""
    script = checkout.python.with_name("atrium")
    if script.exists() and set(str(script)).isdisjoint('$"`\\'):
        return [str(script)]
    return [str(checkout.python), "-P", "-m", "app"]


def _become(command: list[str]) -> None:
    if sys.platform != "win32":
        os.execv(command[0], command)
    # On Windows, `execv` would return to the prompt at once, and does not quote.
    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the command too.
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (LauncherError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. Nothing was changed in .venv.", file=sys.stderr)
        sys.exit(130)
