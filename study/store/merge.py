"""Joining the answers of several kiosks."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from study.errors import StudyError
from study.folder import Study
from study.records import Response, Visit, VisitStatus
from study.store import Store
from study.store.backups import back_up
from study.store.copying import copy_rows
from study.store.erasure import scrub
from study.store.locks import room_to_write
from study.store.pseudonyms import adopt_keys
from study.store.store import PLANTED_TRUTH
from study.trials.comparisons import Comparison
from study.trials.ratings import Rating

_SHOWN_CHARACTERS = 40


@dataclass(frozen=True)
class Merged:
    """How many rows were new, how many visits another kiosk had deleted, and what differed."""

    participants: int
    ratings: int
    comparisons: int
    deleted: int
    clashes: list[str]

    def __str__(self) -> str:
        added = (
            f"Added {self.participants} participants, {self.ratings} ratings and "
            f"{self.comparisons} comparisons."
        )
        deleted = f" Deleted {self.deleted} that another kiosk had deleted." if self.deleted else ""
        return "\n".join([added + deleted, *self.clashes])


def merge(study: Study, others: Sequence[Study]) -> Merged:
    """Bring in all the others' answers, or none. The others are only read."""
    rows = 0
    for other in others:
        with other.read_store() as source:
            if damage := source.damage():
                raise StudyError(f"{other.store_file}: damaged: {damage[0]}")
            for kind in (Response, Rating, Comparison):
                rows += source.scalar(f"SELECT count(*) FROM {kind.table}")
    back_up(study)
    added: dict[str, int] = defaultdict(int)
    deleted = 0
    clashes = []
    with room_to_write(study, rows), study.open_store() as store, store.transaction():
        for other in others:
            with other.read_store() as source, source.transaction(write=False):
                clashes += _clashes(study, store, other, source)
                adopt_keys(store, source)
                deleted += store.apply_deletions(source.deletions().values())
                for table, count in _copy_rows(source, store).items():
                    added[table] += count
    scrub(study)
    return Merged(added["visits"], added["ratings"], added["comparisons"], deleted, clashes)


def _copy_rows(source: Store, store: Store) -> dict[str, int]:
    visits = {visit for (visit,) in source.query("SELECT id FROM visits")}
    if visits:
        store.require_kind(simulated=source.is_simulated())
        # No single truth stands behind simulated crowds that were given different ones.
        truth = source.note(PLANTED_TRUTH)
        agrees = not store.is_simulated() or truth == store.note(PLANTED_TRUTH)
        store.set_note(PLANTED_TRUTH, truth if agrees else None)
    added = copy_rows(source, store)
    _update_visits(source.visits(), store)
    return added


def _update_visits(theirs: Iterable[Visit], store: Store) -> None:
    ours = {visit.id: visit for visit in store.visits()}
    for their in theirs:
        if (our := ours.get(their.id)) is None or our == their:
            continue
        newer = ["repeat"] if our.repeat is None else []
        if VisitStatus(their.status).follows(our.status):
            newer += ["status", "stage", "ended_at"]
        if _exclusion_time(their) > _exclusion_time(our):
            newer += ["excluded_reason", "exclusion_changed_at"]
        if newer:
            store.update_visit(our.id, **{name: getattr(their, name) for name in newer})


def _exclusion_time(visit: Visit) -> float:
    changed_at = visit.exclusion_changed_at
    return datetime.fromisoformat(changed_at).timestamp() if changed_at else 0.0


def _clashes(study: Study, store: Store, other: Study, source: Store) -> list[str]:
    """Compare what the visits on each side really ran with."""
    current = {
        "settings": study.settings().model_dump(mode="json"),
        "questionnaire": study.questionnaire().model_dump(mode="json"),
    }
    ours = _values_by_key(list(store.configurations().values()) or [current])
    theirs = _values_by_key(source.configurations().values())
    clashes = [
        f"{key} differs: {_shown(ours[key])} here, {_shown(values)} in {other.folder}."
        for key, values in theirs.items()
        if ours.get(key, values) != values
    ]
    known = study.all_clips()
    if names := sorted({clip.name for clip in source.clips() if clip.id not in known}):
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        clashes.append(
            f"Clips differ: {other.folder} has {', '.join(names[:5])}{more}. Their data is "
            "merged, and their videos stay there."
        )
    return clashes


def _values_by_key(configurations: Iterable[Mapping[str, Any]]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)

    def note(prefix: str, table: Mapping[str, Any]) -> None:
        for key, value in table.items():
            if isinstance(value, dict):
                note(f"{prefix}{key}.", value)
            else:
                values[prefix + key].add(json.dumps(value, ensure_ascii=False))

    for configuration in configurations:
        note("", configuration.get("settings", {}))
        note("wording.", configuration.get("wording", {}))
        if items := configuration.get("questionnaire", {}).get("items"):
            note("questionnaire.", {"items": [item["id"] for item in items]})
            note("questionnaire.", {item["id"]: item for item in items})
    return dict(values)


def _shown(values: set[str]) -> str:
    return " or ".join(
        value if len(value) <= _SHOWN_CHARACTERS else value[:_SHOWN_CHARACTERS] + "…"
        for value in sorted(values)
    )
