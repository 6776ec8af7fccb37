"""A clone of Atrium, its `.venv`, and the record of what the launcher has installed there."""

import sys
import zlib
from pathlib import Path

LIBRARIES = "libraries"
"""In the record beside the parts, once the system has every library that they need."""


class Checkout:
    """The places that the launcher works in."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.project = root / "pyproject.toml"
        self.constraints = root / ".ci" / "constraints.txt"
        self.venv = (root / ".venv").resolve()  # It may be a link to another disk.
        self.python = self.venv / (
            "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
        )
        self.lock = root / ".venv.lock"
        self.snapshot = root / ".venv.old"
        self.unfinished = root / ".venv.unfinished"
        """Exists while `snapshot` is whole and `venv` may not be."""
        self.record_file = self.venv / "installed.txt"

    def is_ready_for(self, parts: frozenset[str]) -> bool:
        return not self.unfinished.exists() and parts | {LIBRARIES} <= self.installed()

    def installed(self) -> frozenset[str]:
        """The parts that are there, or none if anything that they depend on has changed."""
        try:
            fingerprint, *parts = self.record_file.read_text("ascii").split()
            return frozenset(parts if fingerprint == self._fingerprint() else ())
        except (OSError, ValueError):
            return frozenset()

    def record(self, parts: frozenset[str]) -> None:
        self.record_file.unlink(missing_ok=True)  # The snapshot has a hard link to it.
        self.record_file.write_text("\n".join([self._fingerprint(), *sorted(parts), ""]), "ascii")

    def _fingerprint(self) -> str:
        """Changes with the dependencies, and when the clone moves or its Python goes."""
        settings = (self.venv / "pyvenv.cfg").read_text("utf-8").splitlines()
        homes = [line.partition("=")[2].strip() for line in settings if line.startswith("home")]
        facts = (
            str(self.root),
            self.python.resolve(strict=True).name,
            [any(Path(home).glob("python*")) for home in homes if sys.platform == "win32"],
            self.project.read_bytes(),
            self.constraints.read_bytes(),
        )
        return str(zlib.crc32(ascii(facts).encode()))


def atrium_command() -> list[str]:
    """How to run `atrium`: through the launcher, which adds what is missing, if it made this venv.

    Not through `run.cmd`, where cmd would read users' text in the arguments as its own.
    """
    launcher = Path(__file__).resolve().parent
    checkout = Checkout(launcher.parents[1])
    if Path(sys.prefix).resolve() == checkout.venv and checkout.record_file.exists():
        return [sys.executable, "-I", "-S", "-X", "utf8", str(launcher)]
    return [sys.executable, "-P", "-m", "app"]
