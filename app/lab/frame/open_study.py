"""The study that the window has open, and news of its changes."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from app.lab.work import watching
from app.lab.work.messages import Failed
from app.lab.work.watching import Snapshot
from app.lab.work.worker import Worker
from study.clips.clip import Clip
from study.folder import Study

_POLL_S = 0.3
_RETRY_S = 5.0


class OpenStudy(QObject):
    """The open study, watched from a worker.

    After `opened`, the snapshot is empty and `loaded` false until the first `changed`.
    """

    opened = Signal()
    changed = Signal()
    failed = Signal(object)

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self.study = study
        self.snapshot = Snapshot()
        self.other_videos: dict[str, Clip] = {}  # Playable, though no clips of the study.
        self.loaded = False
        self._worker = Worker(self, niceness=5)
        self._poll = QTimer(self, singleShot=True)
        self._poll.timeout.connect(self._look)
        # Taking in a large snapshot and showing it are each enough for a turn of the event loop.
        self._news = QTimer(self, singleShot=True, interval=4)
        self._news.timeout.connect(self._tell)
        self._next = self.snapshot
        self._asked_at = 0.0

    def open(self, study: Study) -> None:
        self.close()
        self.study, self.snapshot = Study(study.folder.absolute()), Snapshot()
        self.opened.emit()
        self._look()  # Last, since a starting process competes with the window for a core.

    def close(self) -> None:
        self.loaded = False
        self._poll.stop()
        self._news.stop()
        self._worker.stop()

    def ask(
        self, call: Callable[..., object], *arguments: object, then: Callable[[Any], object]
    ) -> None:
        """Have `call(folder, *arguments)`, which should be brief, answered off the GUI thread."""
        request = partial(call, self.study.folder, *arguments)
        self._worker.run(request, returned=then, failed=self.failed.emit)

    def video_of(self, clip: str) -> Clip | None:
        videos = {found.id: found for found in self.snapshot.clips} | dict(self.snapshot.replays)
        return videos.get(clip) or self.other_videos.get(clip)

    def _look(self) -> None:
        self._asked_at = time.monotonic()
        request = partial(watching.look, self.study.folder, always=not self.loaded)
        self._worker.run(request, returned=self._seen, failed=self._lost)

    def _seen(self, snapshot: Snapshot | None) -> None:
        # A large study is read less often, so that watching it leaves the kiosk its share.
        rest_s = 2 * (time.monotonic() - self._asked_at) if self.loaded else 0
        self._poll.start(round(1000 * min(max(_POLL_S, rest_s), _RETRY_S)))
        if snapshot:
            self._next = snapshot
            self._news.start()

    def _tell(self) -> None:
        self.snapshot, self.loaded = self._next, True
        self.changed.emit()

    def _lost(self, failure: Failed) -> None:
        self._poll.start(round(1000 * _RETRY_S))
        self.failed.emit(failure)
