"""Relabelling and removing a study's clips. The answers about them are kept."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import count

from study.clips.clip import Clip
from study.clips.goals import carry_wording
from study.clips.writing import checked_label
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted, listing
from study.store.relabellings import add_relabelling, tie_answers_to
from study.system.files import move
from study.trials import TRIAL_KINDS


def find_clips(study: Study, names: str | Iterable[str]) -> list[Clip]:
    """The clips, with a video or not, that have these names or ids, or fit patterns like `run*`."""
    clips = study.all_clips().values()
    found: dict[str, Clip] = {}
    for name in [names] if isinstance(names, str) else names:
        fitting = [clip for clip in clips if name in (clip.name, clip.id)]
        # A clip that was removed may have left its name to a new one.
        fitting = [clip for clip in fitting if clip.folder] or fitting
        if not (fitting := fitting or [clip for clip in clips if fnmatchcase(clip.name, name)]):
            raise StudyError(
                f"{study.folder}: no clip is named {name!r}. `atrium clips list` names them."
            )
        found |= {clip.id: clip for clip in fitting}
    return list(found.values())


def relabel(
    study: Study, names: str | Iterable[str], *, task: str | None = None, agent: str | None = None
) -> str:
    """Give the clips another task or agent, in the answers so far too, and say what was done."""
    if task is None and agent is None:
        raise StudyError("Give the clips a new task, or a new agent, or both.")
    task = None if task is None else checked_label(task, "task")
    agent = None if agent is None else checked_label(agent, "agent")
    clips = find_clips(study, names)
    chosen = {clip.id for clip in clips}
    staying = {clip.agent for clip in study.all_clips().values() if clip.id not in chosen}
    with study.open_store() as store:
        with store.transaction():
            add_relabelling(store, clips, task, agent)
            for clip in {c.agent: c for c in clips if agent and c.agent not in staying}.values():
                tie_answers_to(store, clip)
        task_of = {clip.id: clip.task for clip in store.clips()}
        several = [kind for kind in TRIAL_KINDS if len(kind.clip_columns) > 1]
        shown_together = [store.rows(kind.record, kind.clip_columns) for kind in several]
    labels = {"task": task, "agent": agent}
    given = " and ".join(f"the {what} {label!r}" for what, label in labels.items() if label)
    said = [f"Gave {counted(len(clips), 'clip')} {given}."]
    if task:
        remaining = {clip.task for clip in study.all_clips().values() if clip.folder}
        for emptied in sorted({clip.task for clip in clips} - remaining):
            carry_wording(study, emptied, task)
        for kind, trials in zip(several, shown_together, strict=True):
            if across := sum(len(set(map(task_of.get, shown))) > 1 for shown in trials):
                said.append(
                    f"The study now has {counted(across, kind.noun)} between clips of two tasks. "
                    f"Each counts under its {kind.clip_columns[0].replace('_', ' ')}'s task."
                )
    return " ".join([*said, *_left_out_by_settings(study, task, agent)])


def _left_out_by_settings(study: Study, task: str | None, agent: str | None) -> Iterator[str]:
    with suppress(StudyError):  # `check` reports wrong settings.
        settings = study.settings()
        for key, allowed, label in (
            ("visit.tasks", settings.visit.tasks, task),
            ("visit.agents", settings.visit.agents, agent),
            ("ratings.agents", settings.ratings.agents, agent),
        ):
            if label and allowed and label not in allowed:
                yield f"The setting {key} leaves {label!r} out: add it there, if it is to be shown."


def remove(study: Study, names: str | Iterable[str]) -> str:
    """Stop showing the clips, by moving their folders to `removed_clips/`, and say so."""
    clips = find_clips(study, names)
    if not (folders := [clip.folder for clip in clips if clip.folder]):
        raise StudyError(f"{listing(clip.name for clip in clips)}: not shown, so not removed.")
    aside = study.removed_clips_folder
    aside.mkdir(exist_ok=True)
    for folder in folders:
        places = (aside / (f"{folder.name}-{n}" if n > 1 else folder.name) for n in count(1))
        move(folder, next(place for place in places if not place.exists()))
    return f"Moved {counted(len(folders), 'clip')} to {aside}. The answers are kept."
