"""Finding and removing imported answers, by what their ids begin with."""

from collections import defaultdict
from collections.abc import Iterable, Set

from study.clips.clip import IMPORTED_ITEM
from study.declarations import Record, columns_naming
from study.records import (
    Answer,
    ClipSteps,
    Response,
    StoredClip,
    Visit,
    deletion_digest,
    derived_id,
)
from study.store import Store, schema
from study.store.imports.forgetting import forget_file_names
from study.store.imports.records import Alias, ImportPart, Retraction
from study.store.imports.roster import Roster
from study.store.store import PLANTED_TRUTH
from study.trials import TRIAL_KINDS

ANSWER_KINDS: dict[str, type[Answer]] = {
    kind.table: kind for kind in schema.TABLES if issubclass(kind, Answer)
}
# An answer's origin is what its id has before a dash: a part's id, a visit's, or nothing.
_ORIGIN = "substr(id, 1, max(instr(id, '-') - 1, 0))"
# An export for publication makes its rows' ids in the same way, from ids that start with a p.
_OF_VERSION_1 = "substr(id, 1, length(visit) + 1) = visit || '-' AND id NOT GLOB 'p*'"


def is_of_version_1(visit: str, origin: str) -> bool:
    return origin == visit and not visit.startswith("p")


def answer_noun(kind: type[Answer]) -> str:
    return next((k.noun for k in TRIAL_KINDS if k.record is kind), "questionnaire answer")


def rows_by_origin(store: Store, kind: type[Answer]) -> list[tuple[str, str, int]]:
    """Each visit, each origin of its answers, and how many have it."""
    return store.query(f"SELECT visit, {_ORIGIN}, count(*) FROM {kind.table} GROUP BY 1, 2")


def version_1_marks(store: Store) -> dict[tuple[str, str], set[str]]:
    """By visit and kind, the `version_1_mark` of each row that version 1 imported."""
    marks: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name, kind in ANSWER_KINDS.items():
        value = "value" if kind is Response else "NULL"
        for visit, row, said in store.query(
            f"SELECT visit, id, {value} FROM {name} WHERE {_OF_VERSION_1}"
        ):
            marks[visit, name].add(version_1_mark(kind, row, said))
    return dict(marks)


def version_1_mark(kind: type[Record], row: str, value: object) -> str:
    """What tells such a row from the visit's others. A response's id says only what was asked."""
    mark = row.partition("-")[2]
    return f"{mark}={value}" if kind is Response else mark


def is_retracted(
    marks: Set[tuple[str | None, str]], kind: type[Record], row: str, visit: str, value: object
) -> bool:
    """Whether an answer is among retractions, given as their `person` and `mark`."""
    origin = row.partition("-")[0]
    if origin != visit:
        return (None, origin) in marks
    return (deletion_digest(visit), version_1_mark(kind, row, value)) in marks


def retraction(kind: str, mark: str, person: str | None, backup: str | None = None) -> Retraction:
    key = derived_id(kind, mark, person)
    return Retraction(id=key, kind=kind, mark=mark, person=person, backup=backup)


def retract(store: Store, roster: Roster, retractions: Iterable[Retraction]) -> dict[str, int]:
    """Store the retractions and remove their rows. Gives the number removed from each visit."""
    removed: dict[str, int] = defaultdict(int)
    kept = []
    for each in retractions:
        if each.person is None:
            for (visit,) in store.rows(ImportPart, ["visit"], id=each.mark):
                removed[visit] += 0  # A part may have no rows: the study had its responses.
            for visit in remove_part(store, each.kind, each.mark):
                removed[visit] += 1
        elif (person := roster.people.get(each.person)) is None or person.deletion:
            continue
        else:
            roster.learn(person)  # So that they are still known once their visit has gone.
            mark, _, value = each.mark.partition("=")
            said = {"value": None if value == "None" else int(value)} if value else {}
            row = f"{person.id}-{mark}"
            if person.id and store.remove(ANSWER_KINDS[each.kind], id=row, **said):
                removed[person.id] += 1
        kept.append(each)
    store.add_all(kept)
    roster.save(store)
    return dict(removed)


def remove_part(store: Store, kind: str, part: str) -> list[str]:
    """Remove a part and its rows, and give each row's visit."""
    span, ends = f"FROM {kind} WHERE id > ? AND id < ?", [f"{part}-", f"{part}."]
    visits = [visit for (visit,) in store.query(f"SELECT visit {span}", ends)]
    with store.transaction():
        store.query(f"DELETE {span}", ends)
        forget_file_names(store, "id", part)
        store.remove(ImportPart, id=part)
    return visits


def remove_leftovers(store: Store, visits: Iterable[str]) -> int:
    """Remove those of these imported people who have no answers, and items that no answer names.

    Such a person is not deleted: another import may bring them again. Gives their number.
    """
    gone = 0
    for visit in visits:
        imported = store.count(Alias, person=deletion_digest(visit))
        held = (store.count(kind, visit=visit) for kind in ANSWER_KINDS.values())
        if imported and not any(held) and not store.count(ImportPart, visit=visit):
            gone += store.remove(Visit, id=visit)
    in_use = " UNION ".join(
        f"SELECT {column} FROM {name} WHERE {column} IS NOT NULL"
        for name, kind in ANSWER_KINDS.items()
        for column in columns_naming(kind, StoredClip.table)
    )
    unused = f"SELECT id FROM {StoredClip.table} WHERE driver = ? AND id NOT IN ({in_use})"
    for (clip,) in store.query(unused, [IMPORTED_ITEM]):
        store.remove(ClipSteps, id=clip)
        store.remove(StoredClip, id=clip)
    return gone


def next_positions(store: Store, going: Set[tuple[str, str]]) -> dict[str, int]:
    """For each visit, the position after its last trial, but for the kinds and origins `going`."""
    following: dict[str, int] = {}
    for kind in TRIAL_KINDS:
        for visit, origin, last in store.query(
            f"SELECT visit, {_ORIGIN}, max(position) FROM {kind.name} GROUP BY 1, 2"
        ):
            if (kind.name, origin) not in going:
                following[visit] = max(following.get(visit, 0), last + 1)
    return following


def lengthen_clip(store: Store, clip: str, steps: int) -> None:
    """A later table may rate later windows of an item that has no video."""
    store.query("UPDATE clips SET steps = ?1 WHERE id = ?2 AND steps < ?1", [steps, clip])


def keep_planted_truth(store: Store, truth: object) -> None:
    """Before visits are added: no single truth stands behind crowds that had different ones."""
    held = store.note(PLANTED_TRUTH)
    agreed = truth if not store.is_simulated() or truth == held else None
    if agreed != held:
        store.set_note(PLANTED_TRUTH, agreed)
