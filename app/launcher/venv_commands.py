"""Running Python and pip in `.venv`."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from app.launcher.checkout import Checkout
from app.launcher.parts import LauncherError

# These would make other packages look installed, or send ours elsewhere.
_NOT_INHERITED = {"PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX"}
# On Windows, pip fails to print a path to a pipe if the code page lacks one of its letters.
_SETTINGS = {"PYTHONIOENCODING": "utf-8", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


@dataclass(frozen=True)
class Venv:
    """The commands of an install. Each takes `lock` as its input, and so holds it while it runs.

    They print to standard error, which leaves standard output to the command that follows.
    """

    checkout: Checkout
    lock: int

    def create(self) -> None:
        if self._run(sys.executable, "-m", "venv", "--clear", self.checkout.venv).returncode:
            raise LauncherError(f"Python could not make {self.checkout.venv}, as it says above.")

    def ask(self, *arguments: str | Path) -> str | None:
        """What its Python prints when given `arguments`, or None if that fails."""
        try:
            result = self._run(
                self.checkout.python, *arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        except OSError:
            return None
        return None if result.returncode else result.stdout.decode(errors="replace").strip()

    def imports(self, modules: list[str]) -> bool:
        code = f"import {', '.join(modules)}"
        return not self._run(self.checkout.python, "-I", "-c", code).returncode

    def try_to_install(self, *arguments: str) -> bool:
        """With no pins, and no complaint if it fails."""
        return not self._pip_install(*arguments, stderr=subprocess.DEVNULL)

    def install(self, *arguments: str) -> None:
        pins = self.checkout.constraints.relative_to(self.checkout.root)
        if self._pip_install("--constraint", str(pins), *arguments):
            raise LauncherError(
                "pip could not install Atrium's packages, as it says above. The first install "
                "needs the network, and a system that docs/installing.md lists."
            )

    def _pip_install(self, *arguments: str, stderr: int | None = None) -> int:
        command = ("-m", "pip", "install", "--no-user", *arguments)
        return self._run(self.checkout.python, *command, stderr=stderr).returncode

    def _run(
        self, *command: str | Path, stdout: int = 2, stderr: int | None = None
    ) -> "subprocess.CompletedProcess[bytes]":
        inherited = {name: text for name, text in os.environ.items() if name not in _NOT_INHERITED}
        return subprocess.run(
            command,
            cwd=self.checkout.root,
            env=inherited | _SETTINGS,
            stdin=self.lock,
            stdout=stdout,
            stderr=stderr,
        )
