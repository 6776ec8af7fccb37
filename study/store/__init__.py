"""A study's one SQLite file."""

from study.store.database import StoreError
from study.store.store import Store

__all__ = ["Store", "StoreError"]
