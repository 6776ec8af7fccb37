"""Backups and erasure, done between visits and outside the process that takes answers."""

import sys
import threading
from contextlib import suppress

from study.design.settings import KioskSettings
from study.errors import StudyError
from study.folder import Study
from study.records import Event
from study.store.backups import back_up, back_up_if_due
from study.store.erasure import scrub

_ROUND_S = 60.0


def log_event(study: Study, kiosk: str, kind: str, detail: str = "") -> None:
    """For what happens around the screens. A store that cannot be written stops nothing here."""
    with suppress(StudyError), study.open_store() as store:
        store.add(Event(kind=kind, kiosk=kiosk, detail=detail))


class Maintenance:
    """The thread that erases deleted visits and makes backups, while nobody is answering."""

    def __init__(self, study: Study, kiosk: str, limits: KioskSettings) -> None:
        self._study = study
        self._kiosk = kiosk
        self._limits = limits
        self._busy = True
        self._closing = False
        self._complaint = ""
        # Backing up a study that has not changed would only push older backups out.
        self._changed = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def note(self, *, busy: bool) -> None:
        """Say whether a visit is in progress. The work starts as one ends."""
        was_busy, self._busy = self._busy, busy
        self._changed |= busy
        if was_busy and not busy:
            self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join()
        self._work()

    def _run(self) -> None:
        while True:
            self._wake.wait(_ROUND_S)
            self._wake.clear()
            if self._closing:
                return
            if not self._busy:
                self._work()

    def _work(self) -> None:
        for job in (self._erase, self._back_up):
            try:
                job()
            except (StudyError, OSError) as error:
                if str(error) != self._complaint:
                    self._complaint = str(error)
                    with suppress(OSError):  # The terminal may have been closed.
                        print(f"Warning: {error}", file=sys.stderr)
                    log_event(self._study, self._kiosk, "upkeep_failed", str(error))

    def _erase(self) -> None:
        if removed := str(scrub(self._study)).strip():
            raise StudyError(removed)  # To be shown and logged, as a failure is.

    def _back_up(self) -> None:
        copy = back_up if self._closing else back_up_if_due
        if self._changed and copy(self._study, self._limits):
            self._changed = self._busy
