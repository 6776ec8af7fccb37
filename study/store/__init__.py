"""A study's one SQLite file."""

from study.store.database import DamageError, StoreError
from study.store.store import Store

__all__ = ["DamageError", "Store", "StoreError"]
