"""Carrying the other side's deletions into a study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from study.plurals import counted
from study.records import Deletion, DeletionReason, Visit
from study.store import Store
from study.store.imports.roster import Person, Roster
from study.store.imports.rows import ANSWER_KINDS
from study.store.merge.matching import visit_name


def has_withdrawn(person: Person) -> bool:
    return person.deletion is not None and person.deletion.reason == DeletionReason.WITHDRAWN


def take_deletions(
    store: Store,
    there: Roster,
    deleted: Sequence[Person],
    spared: Mapping[str, Visit],
    in_backups: Sequence[Visit] = (),
) -> tuple[int, list[Visit]]:
    """Delete these people of the other side's here too, but for the `spared`, given by digest.

    Returns how many visits were deleted, and those that were spared.
    """
    if not deleted:
        return 0, []
    here = Roster(store)
    here.recall(in_backups)
    others = {own for person in there.people.values() for own in here.sharing_a_key(person)}
    taken: list[Deletion] = []
    kept: dict[str, Visit] = {}
    for person in deleted:
        assert person.deletion
        # By name, only if they are not known to be another of the other side's people.
        found = here.sharing_a_key(person) or [
            own for own in here.named(person.names) if own not in others
        ]
        # Somebody whom this copy no longer knows may still be in one of its backups.
        unknown = not found and here.is_own(person) and person.digest not in here.people
        digests = [person.digest] if unknown else [own.digest for own in found]
        if held := {digest: spared[digest] for digest in digests if digest in spared}:
            kept |= held
            continue
        for own in found or [here.admit_deleted(person)]:
            here.learn(own, person.keys, person.names)
            own.deletion = replace(person.deletion, digest=own.digest)
            taken.append(own.deletion)
    here.save(store)
    return store.apply_deletions(taken), list(kept.values())


def described(store: Store, visit: Visit) -> str:
    """A visit that a deletion would erase, for a list of them."""
    when = f", of {visit.started_at[:16].replace('T', ' ')}" if visit.started_at else ""
    if not store.count(Visit, id=visit.id):
        return f"{visit_name(visit)}{when}: now only in a backup here"
    answers = sum(store.count(kind, visit=visit.id) for kind in ANSWER_KINDS.values())
    return f"{visit_name(visit)}{when}: {counted(answers, 'answer')} here"
