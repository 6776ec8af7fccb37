"""What follows from a study's secret key: its tag, and the ids of an export for publication."""

import hmac

from study.records import derived_id
from study.store import Store
from study.store.store import LINEAGE

_MERGED_KEYS = "merged_lineages"


def publication_key(store: Store) -> str:
    """It is never exported. Copies and backups share it, so they all give a person one id."""
    key: str = store.note(LINEAGE)
    return key


def study_tag(store: Store) -> str:
    """What a study and its copies share, and may show: the key cannot be worked out from it."""
    return tag_of(publication_key(store))


def tag_of(key: str) -> str:
    return derived_id("study", key)


def known_keys(store: Store) -> list[str]:
    """The study's own, and those under which the people merged into it may have been published."""
    return [publication_key(store), *(store.note(_MERGED_KEYS) or ())]


def adopt_keys(store: Store, source: Store) -> None:
    keys = dict.fromkeys([*known_keys(store), *known_keys(source)])
    store.set_note(_MERGED_KEYS, list(keys)[1:])


def pseudonym(key: str, digest: str) -> str:
    """The public id of the visit with this `deletion_digest`. Only the key links the two."""
    return "p" + hmac.digest(key.encode(), digest.encode(), "sha256").hex()[:20]


def is_pseudonym(visit: str) -> bool:
    return visit.startswith("p")
