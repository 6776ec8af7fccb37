"""What a deletion takes out of the record of imports, besides the parts that go with the visit."""

from collections.abc import Iterable
from typing import Literal

from study.store.database import Database


def forget(store: Database, visits: Iterable[str], digests: Iterable[str]) -> None:
    """Call it in the deletion's transaction, before the `visits` go, with all its `digests`."""
    for visit in visits:
        forget_file_names(store, "visit", visit)
    for digest in digests:
        store.query("UPDATE aliases SET visit = NULL WHERE person = ?", [digest])
        store.query("DELETE FROM retractions WHERE person = ?", [digest])


def forget_file_names(store: Database, column: Literal["id", "visit"], value: str) -> None:
    """Of the files that these parts came from, however those files have grown since."""
    store.query(
        "UPDATE imports SET file = NULL WHERE series IN (SELECT series FROM imports "
        f"JOIN import_parts ON import_id = imports.id WHERE import_parts.{column} = ?)",
        [value],
    )
