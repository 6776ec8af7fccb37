"""Making a clip of a researcher's own video."""

import filecmp
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import av
import numpy as np

from study.clips.clip import (
    DESCRIPTION_FILE,
    SOUND_FILE,
    STEPS_FILE,
    VIDEO_FILE,
    Clip,
    clip_folders,
    read_clip,
    write_description,
)
from study.clips.goals import checked_goal, set_goal
from study.clips.videos.alignment import Alignment, align
from study.clips.videos.decoding import at_rate, timed_frames
from study.clips.videos.sound_extraction import extract_sound, has_sound
from study.clips.videos.step_tables import StepTable, read_step_table
from study.clips.writing import checked_label, folder_name, new_clip_folder, write_video
from study.design.tomlfiles import read_toml
from study.errors import StudyError
from study.folder import Study
from study.plurals import listing
from study.tables.reading.options import NO_OPTIONS, TableOptions

# The hash of the file that a clip was made from, whose encoding depends on the table given with it.
SOURCE_FILE = "source.sha256"


def add_video(
    study_folder: str | Path,
    video: str | Path,
    *,
    task: str,
    goal: str | None = None,
    agent: str | None = None,
    table: str | Path | None = None,
    options: TableOptions = NO_OPTIONS,
    sound: bool = False,
    driver: str = "",
    success: bool | None = None,
    on_note: Callable[[str], object] = lambda note: None,
) -> Clip:
    """Add `video` to the study, all or nothing. Adding it again gives the clip that is there,
    or is refused if the details differ: people would compare the video with itself.

    With a table of one row a frame, each frame is a step. Otherwise a step is a twentieth of a
    second, as in the bundled clips. The agent is the file's name unless given. `on_note` is told
    what each column became, and what a researcher should know of the new clip.
    """
    study, video = Study.open(study_folder), Path(video)
    stem = os.fsencode(video.stem).decode(errors="backslashreplace")
    task = checked_label(task, "task")
    agent = checked_label(stem if agent is None else agent, "agent")
    goal = None if goal is None else checked_goal(goal)
    rows = None if table is None else read_step_table(Path(table), options)
    alignment = Alignment()
    if rows:
        edges_s = np.array([0.0, *(timed.end_s for timed in timed_frames(video))])
        alignment = align(rows, video.name, edges_s)
    notes = [*table_notes(rows), alignment.note] if rows else []
    if sound != (audible := has_sound(video)):
        notes.append(f"{stem}: {'has no sound to keep' if sound else 'its sound was not kept'}.")
    folder = _free_folder(study.clips_folder, folder_name(stem), folder_name(agent))
    with suppress(FileExistsError), new_clip_folder(folder) as draft:
        steps = write_video(draft / VIDEO_FILE, _frames(video, alignment), alignment.fps)
        if not steps:
            raise StudyError(f"{video}: is too short to play.")
        if rows:
            (draft / STEPS_FILE).write_bytes(alignment.step_data(rows, steps).to_bytes())
        clip = Clip(folder.name, task, agent, steps, alignment.fps, driver, success)
        if sound and audible:
            extract_sound(video, draft / SOUND_FILE, alignment.start_s, clip.seconds)
        write_description(draft, replace(clip, sound=sound and audible))
        clip = replace(read_clip(draft), name=folder.name, folder=folder)
        with video.open("rb") as source:
            (draft / SOURCE_FILE).write_text(hashlib.file_digest(source, "sha256").hexdigest())
        if twin := _same_clip(study, draft, clip):
            clip = _require_same_details(study, video, replace(clip, folder=draft), twin)
            raise FileExistsError  # Discards the draft.
    if goal:
        set_goal(study, clip.task, goal)
    for note in filter(
        None, [*notes, _unplayed_sound_note(study, clip), _unlike_its_task(study, clip)]
    ):
        on_note(note)
    return clip


def table_notes(rows: StepTable) -> list[str]:
    """What each column became, a line for each role, and how the file was read."""
    roles = dict.fromkeys(rows.roles.values())
    headings = {role: [h for h, own in rows.roles.items() if own is role] for role in roles}
    lines = [f"  {listing(names, len(names))}: {role}" for role, names in headings.items()]
    return ["\n".join(["The table's columns:", *lines]), *rows.notes]


def _frames(video: Path, alignment: Alignment) -> Iterator[av.VideoFrame]:
    if alignment.steps_per_frame is None:
        yield from at_rate(timed_frames(video), alignment.fps)
    else:
        for timed, steps in zip(timed_frames(video), alignment.steps_per_frame, strict=True):
            yield from [timed.upright()] * steps


def _unplayed_sound_note(study: Study, clip: Clip) -> str:
    with suppress(StudyError):  # `check` reports wrong settings.
        settings = study.settings()
        versions = map(settings.in_condition, settings.condition_names)
        whole = (one.ratings.whole_clips or one.comparisons.whole_clips for one in versions)
        if clip.sound and not any(whole):
            return (
                "People hear sound only in trials that show a clip whole, and this study has none "
                "yet. Turn on ratings.whole_clips or comparisons.whole_clips."
            )
    return ""


def _unlike_its_task(study: Study, clip: Clip) -> str:
    """One compared clip with no table leaves the whole fit without features."""
    tabled: dict[bool, list[str]] = {True: [], False: []}
    for folder in clip_folders(study.clips_folder):
        with suppress(StudyError):  # `check` reports a damaged clip.
            if read_toml(folder / DESCRIPTION_FILE).get("task") == clip.task:
                tabled[(folder / STEPS_FILE).exists()].append(folder.name)
    if not (tabled[True] and tabled[False]):
        return ""
    bare = [clip.name] if clip.name in tabled[False] else tabled[False]
    return (
        f"{listing(bare, 5)} {'has' if len(bare) == 1 else 'have'} no table, while other clips of "
        f"{clip.task} do. Once a clip with none is compared, the fit can use no features: it "
        "learns a utility for each clip instead."
    )


def _free_folder(clips_folder: Path, name: str, agent: str) -> Path:
    """Two robots' videos often have the same names, which their agents then tell apart."""
    longer = name if agent == name else f"{name}-{agent}"
    names = chain((name, longer), (f"{longer}-{number}" for number in count(2)))
    return next(clips_folder / name for name in names if not (clips_folder / name).exists())


def _same_clip(study: Study, draft: Path, clip: Clip) -> Clip | None:
    """The study's clip that was made from the same file, or has the same pictures and sound."""
    content = [VIDEO_FILE, SOUND_FILE] if clip.sound else [VIDEO_FILE]
    for folder in clip_folders(study.clips_folder):
        same = filecmp.cmpfiles(draft, folder, [SOURCE_FILE, *content], shallow=False)[0]
        if SOURCE_FILE in same or (same == content and clip.sound == _has_track(folder)):
            with suppress(StudyError):  # `check` reports a damaged clip.
                return read_clip(folder)
    return None


def _has_track(folder: Path) -> bool:
    return (folder / SOUND_FILE).exists()


def _require_same_details(study: Study, video: Path, clip: Clip, twin: Clip) -> Clip:
    """Give the twin as it is now labelled. It may be added under its old labels or its new."""
    (now,) = study.relabelled([twin])
    differs = {
        "task": clip.task not in (twin.task, now.task),
        "agent": clip.agent not in (twin.agent, now.agent),
        "driver": clip.driver != twin.driver,
        "outcome": clip.success != twin.success,
        "choice of sound": clip.sound != twin.sound,
        "table": clip.read_step_bytes() != twin.read_step_bytes(),
    }
    if details := " and ".join(name for name, is_other in differs.items() if is_other):
        way = "remove it first, with `atrium clips remove`,"
        if details in ("task", "agent", "task and agent"):
            way = "use `atrium clips relabel`,"
        raise StudyError(
            f"{video}: is already the clip {twin.name}, with another {details}. To change that, "
            f"{way} or in the window's Clips page."
        )
    return now
