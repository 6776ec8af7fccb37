"""What a restored backup must learn of the imports that came after it."""

from contextlib import suppress
from pathlib import Path

from study.folder import Study
from study.store import DamageError, Store
from study.store.imports.records import Alias, Retraction
from study.store.imports.roster import Roster
from study.store.imports.rows import remove_leftovers, retract


def carry_over(study: Study, backup: Path, restored: Store) -> int:
    """Tell it who has been met since, and what has been undone or replaced.

    The backup that was made for an undo or a replacement takes that one back. Call this before
    applying the deletions, which clear what it brings of deleted people. Returns how many answers
    it lost.
    """
    aliases = study.ask_every_copy(lambda store: store.records(Alias))
    retractions: list[Retraction] = []
    if study.store_file.is_file():
        with suppress(DamageError), study.read_store() as live:
            retractions = live.records(Retraction)
    with restored.transaction():
        restored.add_all(sorted(aliases, key=lambda alias: (alias.id, alias.visit or "")))
        known = restored.keys(Retraction)
        since = [r for r in retractions if r.backup != backup.name and r.id not in known]
        if not since:
            return 0
        removed = retract(restored, Roster(restored), since)
        remove_leftovers(restored, removed)
    return sum(removed.values())
