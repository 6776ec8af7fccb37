"""The folder in which one task's demonstrations, agents and rollouts are kept."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from study.errors import StudyError
from study.robots.episodes import Episode


@dataclass(frozen=True)
class TaskFolder:
    """The folder of one task's demonstrations, agents and rollouts.

    Every file is written whole, so a step that was interrupted goes on from what it finds.

    What is made from another file is named by that file's hash, so it is never reused once stale.
    `workers` is how many processes may work at once, or -1 for one a core.
    """

    root: Path
    task: str
    workers: int = 1

    @property
    def folder(self) -> Path:
        return self.root / self.task

    def demonstration_file(self, name: str) -> Path:
        return self.folder / "demonstrations" / f"{name}.npz"

    def demonstration_files(self) -> list[Path]:
        """Failed attempts too."""
        return sorted((self.folder / "demonstrations").glob("*.npz"))

    def demonstrations(self) -> list[Episode]:
        """The successful ones or, failing those, the ones whose outcome is not known."""
        attempts = [Episode.read(path) for path in self.demonstration_files()]
        kept = [attempt for attempt in attempts if attempt.success]
        if len(kept) < 2:
            kept = [attempt for attempt in attempts if attempt.success is not False]
        if len(kept) < 2:
            raise StudyError(
                f"{self.folder}: has {len(kept)} successful demonstrations, and needs at least 2. "
                f"`atrium clips demonstrate {self.task}` makes them."
            )
        return kept

    def agent_file(self, level: str) -> Path:
        return self.folder / "agents" / f"{level}.npz"

    def training_file(self, plan: str) -> Path:
        return self.folder / "agents" / f"training-{plan}.pt"

    def rollout_files(self, level: str, seeds: range) -> dict[int, Path]:
        if not self.agent_file(level).exists():
            raise StudyError(
                f"{self.agent_file(level)}: missing. `atrium clips train {self.task}` makes it."
            )
        folder = self.folder / "rollouts" / f"{level}-{short_hash(self.agent_file(level))}"
        return {seed: folder / f"{seed}.npz" for seed in seeds}

    def styled_file(self, style: str, seed: int) -> Path:
        return self.folder / "rollouts" / style / f"{seed}.npz"


def short_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
