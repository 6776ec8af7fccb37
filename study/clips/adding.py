"""Making a clip of a researcher's own video."""

import filecmp
import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from study.clips.clip import (
    STEPS_FILE,
    VIDEO_FILE,
    Clip,
    clip_folders,
    read_clip,
    write_description,
)
from study.clips.footage import at_rate, stills
from study.clips.step_tables import StepTable, read_step_table
from study.clips.writing import folder_name, new_clip_folder, write_video
from study.errors import StudyError
from study.folder import Study

STEPS_PER_SECOND = 20.0
MAX_FPS = 240
# The hash of the file that a clip was made from, whose encoding depends on the table given with it.
SOURCE_FILE = "source.sha256"


class _AlreadyThereError(Exception):
    """Leaves the block that drafts a clip, which discards the draft."""


def add_video(
    study_folder: str | Path,
    video: str | Path,
    *,
    task: str,
    agent: str,
    table: str | Path | None = None,
    driver: str = "",
    success: bool | None = None,
    on_note: Callable[[str], object] = lambda note: None,
) -> Clip:
    """Add `video` to the study, all or nothing. Adding it again gives the clip that is there,
    or is refused if the details differ: people would compare the video with itself.

    With a table of one row a frame, each frame is a step. Otherwise a step is a twentieth of a
    second, as in the bundled clips. `on_note` is told how the table was read.
    """
    study, video = Study.open(study_folder), Path(video)
    if not task.strip() or not agent.strip():
        raise StudyError(f"{video}: needs the names of a task and of an agent.")
    rows = None if table is None else read_step_table(Path(table))
    for note in rows.notes if rows else ():
        on_note(note)
    own_fps = _rate_if_row_a_frame(video, rows) if rows else None
    fps = own_fps or STEPS_PER_SECOND
    frames = (
        (still.upright() for still in stills(video)) if own_fps else at_rate(stills(video), fps)
    )
    folder = _free_folder(study.clips_folder, folder_name(video.stem))
    with suppress(_AlreadyThereError), new_clip_folder(folder) as draft:
        steps = write_video(draft / VIDEO_FILE, frames, fps)
        if not steps:
            raise StudyError(f"{video}: is too short to play.")
        if rows:
            data = rows.by_frame() if own_fps else rows.by_time(video, steps, fps)
            (draft / STEPS_FILE).write_bytes(data.to_bytes())
        described = Clip(folder.name, task.strip(), agent.strip(), steps, fps, driver, success)
        write_description(draft, described)
        clip = replace(read_clip(draft), folder=folder)
        with video.open("rb") as source:
            (draft / SOURCE_FILE).write_text(hashlib.file_digest(source, "sha256").hexdigest())
        if twin := _twin(study, draft):
            _require_same_details(video, replace(clip, folder=draft), twin)
            clip = twin
            raise _AlreadyThereError
    return clip


def _rate_if_row_a_frame(video: Path, rows: StepTable) -> float | None:
    """The video's mean frame rate, or None where the table must be matched to it by time."""
    ends_s = [still.end_s for still in stills(video)]
    if len(ends_s) == len(rows):
        fps = round(len(ends_s) / ends_s[-1], 2)
        if not 0 < fps <= MAX_FPS:
            raise StudyError(f"{video}: has {fps:g} frames a second. The most is {MAX_FPS}.")
        rows.require_span(video, [0.0, *ends_s][-2])
        return fps
    if rows.times_s is None:
        raise StudyError(
            f"{rows.path}: has {len(rows):,} rows, but {video.name} has {len(ends_s):,} frames. "
            "Give a row for each frame, or a column `time_s` of seconds into the video."
        )
    return None


def _free_folder(clips_folder: Path, name: str) -> Path:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(clips_folder / name for name in names if not (clips_folder / name).exists())


def _twin(study: Study, draft: Path) -> Clip | None:
    """The study's clip that was made from the same file, or has the same pictures."""
    for folder in clip_folders(study.clips_folder):
        if filecmp.cmpfiles(draft, folder, [SOURCE_FILE, VIDEO_FILE], shallow=False)[0]:
            with suppress(StudyError):  # `check` reports a damaged clip.
                return read_clip(folder)
    return None


def _require_same_details(video: Path, clip: Clip, twin: Clip) -> None:
    differs = {
        "task": clip.task != twin.task,
        "agent": clip.agent != twin.agent,
        "driver": clip.driver != twin.driver,
        "outcome": clip.success != twin.success,
        "table": clip.read_step_bytes() != twin.read_step_bytes(),
    }
    if details := " and ".join(name for name, is_other in differs.items() if is_other):
        raise StudyError(
            f"{video}: is already the clip {twin.name}, with another {details}. To replace that, "
            f"remove it first: in the window's Clips page, or by moving {twin.folder} away."
        )
