"""What a deletion takes out of the record of imports, besides the parts that go with the visit."""

from collections.abc import Iterable

from study.store.database import Database


def forget(store: Database, visits: Iterable[str], digests: Iterable[str]) -> None:
    """Call it in the deletion's transaction, before the `visits` go, with all its `digests`."""
    for visit in visits:
        store.query(
            "UPDATE imports SET file = NULL "
            "WHERE id IN (SELECT import_id FROM import_parts WHERE visit = ?)",
            [visit],
        )
    for digest in digests:
        store.query("UPDATE aliases SET visit = NULL WHERE person = ?", [digest])
        store.query("DELETE FROM retractions WHERE person = ?", [digest])
