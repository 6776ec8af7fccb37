"""The studies of the window's simulated crowds. Each holds a copy of the clips, so a new one
clears away those that nobody has touched.
"""

import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from app.analysis.findings import Progress
from study.derived import fits_folder
from study.drafts import draft_folder
from study.errors import StudyError
from study.folder import Study, default_study
from study.store import Store
from study.store.locks import UPKEEP_LOCK

_NAME = "simulated-crowd-"
_AS_LEFT = "crowd_as_left"
_VISIT_S = 1 / 3
_LONGEST_S = 40.0


@dataclass(frozen=True)
class Rehearsal:
    """A crowd for the design of the study in `folder`, who put `favoured` so many points ahead."""

    folder: Path
    participants: int
    favoured: str
    points: float


def create(rehearsal: Rehearsal | None = None) -> Path:
    """A new study beside the ready one."""
    parent = default_study().folder.parent
    for folder in parent.glob(f"{_NAME}*"):
        with suppress(StudyError, OSError):
            if not folder.is_symlink() and _is_spare(Study(folder)):
                # Moved first, so that one which Windows holds open stays whole.
                with draft_folder(parent) as discarded:
                    folder.rename(discarded / folder.name)
    folders = (parent / f"{_NAME}{number}" for number in count(1))
    free = next(folder for folder in folders if not folder.exists())
    if rehearsal:
        from app.simulation.copies import copy_design

        study = copy_design(Study.open(rehearsal.folder), free)
        # Simulated answers can be looked at as often as one likes.
        study.change_settings({"analysis.planned_participants": 0})
    else:
        study = Study.create(free)
        study.change_settings({"title": "A simulated crowd"})
    with study.open_store() as store:
        store.set_note(_AS_LEFT, {"files": _files(study), "visits": 0})
    return study.folder


def fill(
    folder: Path, participants: int, rehearsal: Rehearsal | None = None
) -> Generator[Progress, None, str]:
    """Visits come slowly at first, when each still changes the picture."""
    from app.simulation import PlantedDifference, simulate

    study, started, seconds = (
        Study.open(folder),
        time.monotonic(),
        min(participants * _VISIT_S, _LONGEST_S),
    )
    planted = PlantedDifference(rehearsal.favoured, rehearsal.points) if rehearsal else None
    with study.open_store() as store:
        for done, progress in enumerate(simulate(study, participants, planted=planted), 1):
            if left := store.note(_AS_LEFT):  # After each, since a crowd can be cancelled.
                store.set_note(_AS_LEFT, left | {"visits": done})
            yield progress
            time.sleep(max(0.0, started + seconds * progress.fraction**0.6 - time.monotonic()))
    return f"All {participants} simulated participants have finished."


def _is_spare(study: Study) -> bool:
    with study.open_store() as store:
        untouched = _is_as_left(study, store)
    # The last connection to close removes the log, so one that stays means that the study is open.
    return untouched and not Path(f"{study.store_file}-wal").exists()


def _is_as_left(study: Study, store: Store) -> bool:
    visits = store.visits()
    return (
        store.note(_AS_LEFT) == {"files": _files(study), "visits": len(visits)}
        and not any(visit.exclusion_changed_at or visit.excluded_reason for visit in visits)
        and not store.deletions()
    )


def _files(study: Study) -> dict[str, int]:
    """When each file was last written. The paths differ once the folder is renamed or copied."""
    own = {Path(f"{study.store_file}{suffix}") for suffix in ("", "-wal", "-shm")}
    # Looking at a crowd keeps its fits, which are no work of the researcher's.
    own |= {study.derived_folder, fits_folder(study), study.folder / UPKEEP_LOCK}
    return {
        str(path.relative_to(study.folder.parent)): path.lstat().st_mtime_ns
        for path in study.folder.rglob("*")
        if path not in own and path.parent != fits_folder(study)
    }
