"""Changes to a clip's task or agent.

A clip's id is a hash of its folder, so the folder stays as it is. The store's row of the clip
holds the latest labels, and `relabelled` puts them on clips that were read from their folders.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from study.clips.clip import Clip
from study.declarations import ClipId, Holds, Record
from study.design.questionnaire import When
from study.records import Response, StoredClip, Suggestion, random_id, timestamp

if TYPE_CHECKING:
    from study.store import Store

_TICK = timedelta(milliseconds=1)


@dataclass(frozen=True, kw_only=True)
class Relabelling(Record):
    """A clip's new task or agent, from `at`, in UTC. None leaves that label as it was."""

    table = "relabellings"
    holds = Holds.SHARED
    id: str
    clip: ClipId
    task: str | None
    agent: str | None
    at: str


def add_relabelling(
    store: "Store", clips: Iterable[Clip], task: str | None, agent: str | None
) -> None:
    """Record that these clips now have this task, or agent, or both."""
    with store.transaction():
        # It outranks all that this copy knows of, even if another computer's clock ran ahead.
        known = [datetime.fromisoformat(at) for (at,) in store.rows(Relabelling, ["at"])]
        at = timestamp(max([datetime.now(UTC), *(time + _TICK for time in known)]))
        for clip in clips:
            store.add_clip(clip)
            store.add(Relabelling(id=random_id(), clip=clip.id, task=task, agent=agent, at=at))
        apply_relabellings(store)
        store.remove(Suggestion)  # A suggested pair may now be of two tasks.


def tie_answers_to(store: "Store", clip: Clip) -> None:
    """Let imported answers about this clip's agent, which name no clip, follow its labels."""
    about = {"asked": When.AFTER_AGENT, "agent": clip.agent, "clip": None}
    for key in store.keys(Response, **about):
        store.update(Response, key, clip=clip.id)


def apply_relabellings(store: "Store") -> None:
    """Bring the stored clips up to date, as after a merge."""
    for clip, labels in _latest_labels(store).items():
        store.update(StoredClip, clip, **labels)


def relabelled(store: "Store", clips: Iterable[Clip]) -> list[Clip]:
    latest = _latest_labels(store)
    return [
        replace(clip, task=own.get("task", clip.task), agent=own.get("agent", clip.agent))
        if (own := latest.get(clip.id))
        else clip
        for clip in clips
    ]


def _latest_labels(store: "Store") -> dict[str, dict[str, str]]:
    """By clip. The task and the agent each come from the latest record that gives one."""
    latest: dict[str, dict[str, str]] = {}
    for change in sorted(store.records(Relabelling), key=lambda one: (one.at, one.id)):
        given = {"task": change.task, "agent": change.agent}
        latest.setdefault(change.clip, {}).update({k: v for k, v in given.items() if v})
    return latest
