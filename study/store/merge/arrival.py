"""Bringing the other side's rows in, under the ids that their people have here."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from study.clips.clip import IMPORTED_ITEM
from study.declarations import Record, columns, columns_naming
from study.records import Answer, Response, StoredClip, Visit, VisitStatus
from study.store import Store, schema
from study.store.copying import Row, copy_rows
from study.store.imports.records import Import, ImportPart, RepeatedPart, Retraction
from study.store.imports.rows import (
    is_retracted,
    lengthen_clip,
    remove_leftovers,
    remove_part,
    retract,
    retraction,
)
from study.store.merge.holdings import MergeSide
from study.store.merge.matching import Matching
from study.trials import TRIAL_KINDS

_VISIT_COLUMNS = {kind: columns_naming(kind, Visit.table) for kind in schema.TABLES}


@dataclass
class MergeCounts:
    """What a merge has done so far. `added` counts rows by table; see `Merged` for the rest."""

    added: Counter[str] = field(default_factory=Counter)
    undone: int = 0
    deleted: int = 0
    kept: int = 0
    stayed_out: int = 0
    contradicted: int = 0


def bring_rows(
    source: Store,
    store: Store,
    here: MergeSide,
    there: MergeSide,
    matching: Matching,
    tally: MergeCounts,
) -> None:
    """Undo what the other side undid, and add what it has more."""
    here.roster.save(store)
    partners = {
        person.id: matching.partners[digest]
        for digest, person in there.roster.people.items()
        if person.visit and person.id
    }
    ids = {theirs: own.id for theirs, own in partners.items() if own.id and not own.deletion}
    tally.stayed_out += len(partners) - len(ids)
    before = store.keys(Visit)
    undone = retract(store, here.roster, _new_retractions(here, there, matching))
    tally.undone += sum(undone.values())
    repeated, superseded = _keep_each_file_once(store, matching)
    translation = _RowTranslator(source, store, ids, repeated)
    added = copy_rows(source, store, translation, translation.unchanged)
    for clip, steps in source.rows(StoredClip, ["id", "steps"], driver=IMPORTED_ITEM):
        lengthen_clip(store, clip, steps)
    _update_visits(source, store, ids, corrected=set(undone))
    remove_leftovers(store, {*undone, *translation.lost_rows})
    tally.added.update({**added, Visit.table: len(store.keys(Visit) - before)})
    tally.added.subtract(superseded)
    tally.contradicted += translation.contradicted(store)


def _new_retractions(here: MergeSide, there: MergeSide, matching: Matching) -> list[Retraction]:
    known = {each.id for each in here.retractions}
    translated = (
        retraction(each.kind, each.mark, each.person and matching.partners[each.person].digest)
        for each in there.retractions
        if each.person is None or each.person in matching.partners
    )
    return [each for each in translated if each.id not in known]


def _keep_each_file_once(store: Store, matching: Matching) -> tuple[set[str], Counter[str]]:
    """Gives their parts that stay out, and by table, how many of our rows made way for theirs."""
    repeated: set[str] = set()
    superseded: Counter[str] = Counter()
    for file, name in matching.same_files:
        kept, spare = (file.theirs, file.ours) if file.grew_there else (file.ours, file.theirs)
        for part in spare.parts[name]:
            store.add(RepeatedPart(id=part.id, series=kept.series))
            if file.grew_there:
                superseded[spare.kind] += len(remove_part(store, spare.kind, part.id))
            else:
                repeated.add(part.id)
    return repeated, superseded


class _RowTranslator:
    """An edit of each of the other side's rows for this study. It gives None to keep one out."""

    def __init__(
        self, source: Store, store: Store, ids: dict[str, str], repeated: set[str]
    ) -> None:
        self._ids = ids
        self._marks = {(each.person, each.mark) for each in store.records(Retraction)}
        self._marks |= {(None, part) for part in repeated}
        self._arriving: set[str] = set()
        self._partial: set[str] = set()
        series = dict(source.rows(Import, ["id", "series"]))
        for part, of_import, visit in source.rows(ImportPart, ["id", "import_id", "visit"]):
            if visit in ids and (None, part) not in self._marks:
                self._arriving.add(of_import)
            else:
                self._partial.add(series[of_import])
        same_ids = all(ids.get(visit) == visit for visit in source.keys(Visit))
        # The tables that it would leave as they are, of those that are large.
        self.unchanged = [kind.record for kind in TRIAL_KINDS if same_ids and not self._marks]
        self._responses: list[Row] = []
        self.lost_rows: set[str] = set()  # The visits, by their ids here, of rows that stay out.

    def __call__(self, kind: type[Record], row: Row) -> Row | None:
        if kind is Import:
            if row["series"] in self._partial:
                row["file"] = None
            return row if row["id"] in self._arriving else None
        their_visit = row.get("visit")
        for column in ("id",) if kind is Visit else _VISIT_COLUMNS[kind]:
            if row[column] is not None:
                if row[column] not in self._ids:
                    return None
                row[column] = self._ids[row[column]]
        if kind is not ImportPart and not issubclass(kind, Answer):
            return row
        origin, dash, rest = row["id"].partition("-")
        if origin == their_visit:
            row["id"] = row["visit"] + dash + rest
        if is_retracted(self._marks, kind, row["id"], row["visit"], row.get("value")):
            self.lost_rows.add(row["visit"])
            return None
        if kind is Response and dash:
            self._responses.append(row)
        return row

    def contradicted(self, store: Store) -> int:
        """How many imported responses stayed out, since the person has another to the item."""
        if not self._responses:
            return 0
        held = set(store.rows(Response, ["visit", "item", "value"]))
        return sum((row["visit"], row["item"], row["value"]) not in held for row in self._responses)


def _update_visits(source: Store, store: Store, ids: dict[str, str], corrected: set[str]) -> None:
    """Take what the other side knows better. Of the `corrected`, that is all that a table says."""
    ours = {visit.id: visit for visit in store.visits()}
    configurations = store.configurations()
    for their in source.visits():
        if (our := ours.get(ids.get(their.id, ""))) is None or our == their:
            continue
        newer = [name for name in columns(Visit) if getattr(our, name) is None]
        newer = [name for name in newer if not name.startswith("exclu")]
        if not configurations.get(our.configuration or "", {}).get("questionnaire"):
            newer += ["configuration"] * bool(their.configuration)
        if VisitStatus(their.status).follows(our.status):
            newer += ["status", "stage", "ended_at", "debriefed"]
        if our.id in corrected:
            newer += ["status", "condition"]
        by_table = not our.exclusion_changed_at and (their.excluded_reason or our.id in corrected)
        if by_table or _exclusion_time(their) > _exclusion_time(our):
            newer += ["excluded_reason", "exclusion_changed_at"]
        if changes := {n: getattr(their, n) for n in newer if getattr(their, n) != getattr(our, n)}:
            store.update_visit(our.id, **changes)


def _exclusion_time(visit: Visit) -> float:
    changed_at = visit.exclusion_changed_at
    return datetime.fromisoformat(changed_at).timestamp() if changed_at else 0.0
