"""The ids of an export for publication."""

import hmac
import secrets

from study.store import Store

_KEY = "publication_key"


def publication_key(store: Store) -> str | None:
    key: str | None = store.note(_KEY)
    return key


def new_publication_key(store: Store) -> str:
    """The key stays in the study, so a later export gives each person the same id again."""
    with store.transaction():
        key = publication_key(store) or secrets.token_hex(32)
        store.set_note(_KEY, key)
    return key


def pseudonym(key: str, digest: str) -> str:
    """The public id of the visit with this `deletion_digest`. Only the key links the two."""
    return "p" + hmac.digest(key.encode(), digest.encode(), "sha256").hex()[:20]
