"""The writes that one step of the protocol makes: all are stored together, or none."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

from study.declarations import Record
from study.protocol.clock import Clock
from study.records import DeletionReason, Event, timestamp
from study.store import Store, StoreError


class PendingWrites:
    """The writes that wait for `commit`."""

    def __init__(self, store: Store, clock: Clock, kiosk: str) -> None:
        self.store = store
        self.kiosk = kiosk
        self._clock = clock
        self._pending: list[Callable[[], object]] = []
        self._adding: list[Record] = []
        self._may_fail = self._is_deferred = False
        self._file = store.path.stat().st_ino

    def timestamp(self) -> str:
        return timestamp(self._clock.calendar())

    def later(self, write: Callable[..., object], *arguments: object, **keywords: object) -> None:
        self._pending.append(partial(write, *arguments, **keywords))
        self._adding = []

    def add(self, *records: Record) -> None:
        if self._pending and self._adding:  # Records that follow each other share a statement.
            self._adding.extend(records)
        else:
            self.later(self.store.add_all, adding := list(records))
            self._adding = adding

    def log(self, kind: str, visit: str | None = None, detail: str = "") -> None:
        self.add(
            Event(kind=kind, visit=visit, at=self.timestamp(), kiosk=self.kiosk, detail=detail)
        )

    def withdraw(self, visit: str) -> None:
        """Delete a visit at its participant's wish.

        The wish is noted at once, outside the store. If the store is busy or full, the visit then
        counts as deleted all the same, and the kiosk's upkeep finishes the job.
        """
        with suppress(StoreError):
            self.store.request_withdrawal(visit)
            self._may_fail = True
        self.later(self.store.delete_visit, visit, DeletionReason.WITHDRAWN)

    def discard(self) -> None:
        self._pending.clear()

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Commit only at the end of the block, and not at all if it fails."""
        self._is_deferred = True
        try:
            yield
        finally:
            self._is_deferred = False
        self.commit()

    def commit(self) -> None:
        """On return everything is on disk. After a `StoreError`, none of it is."""
        if self._is_deferred:
            return
        writes, self._pending = self._pending, []
        may_fail, self._may_fail = self._may_fail, False
        if writes:
            with suppress(StoreError) if may_fail else nullcontext():
                self._write(writes)

    def _write(self, writes: Iterable[Callable[[], object]]) -> None:
        # SQLite goes on writing to a file that was removed or replaced, where nobody will find it.
        try:
            moved = self.store.path.stat().st_ino != self._file
        except OSError:
            moved = True
        if moved:
            raise StoreError(f"{self.store.path}: was moved or removed while the kiosk ran.")
        with self.store.transaction():
            for write in writes:
                write()
