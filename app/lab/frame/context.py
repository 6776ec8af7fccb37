"""What every part of the window works with: the open study, the notices and the file dialogs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from app.lab.frame.notices import JobStrip, Notices
from app.lab.frame.open_study import OpenStudy
from app.lab.widgets.player import NO_VIDEO, ClipWindow
from study.clips.clip import Segment
from study.folder import Study


class LabContext(QObject):
    """What the window's parts share. `memory` keeps the layout and recent studies.

    The signals ask the window for an action: `kiosk_wanted` gives options of `atrium kiosk`.
    """

    crowd_wanted = Signal()
    rehearsal_wanted = Signal(object)
    kiosk_wanted = Signal(list)
    manual_wanted = Signal(str)

    def __init__(self, window: QWidget, study: Study, memory: QSettings) -> None:
        super().__init__(window)
        self.window, self.memory = window, memory
        self.notices = Notices()
        self.open = OpenStudy(study, self)
        self.open.failed.connect(self.notices.fail)
        self.clip_window: ClipWindow | None = None

    def start(
        self,
        title: str,
        job: Callable[..., object],
        *arguments: object,
        then: Callable[[Any], object] | None = None,
    ) -> JobStrip:
        """Run `job(folder, *arguments)` on the open study, with progress and Cancel."""
        return self.notices.start(title, partial(job, self.open.study.folder, *arguments), then)

    def watch(self, segment: Segment) -> None:
        if clip := self.open.video_of(segment.clip):
            self.clip_window = self.clip_window or ClipWindow(self.window)
            self.clip_window.watch(clip, segment)
        else:
            self.notices.tell(NO_VIDEO)

    @property
    def last_folder(self) -> Path:
        return Path(str(self.memory.value("last_folder", str(Path.home()))))

    def file_to_write(self, title: str, name: str) -> Path | None:
        """The dialog adds the ending itself, so that it asks before any file is replaced."""
        suffix = Path(name).suffix
        dialog = QFileDialog(self.window, title, str(self.last_folder / name), f"*{suffix}")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        chosen = self._chosen(dialog.selectedFiles() if dialog.exec() else [])
        dialog.deleteLater()
        return chosen[0] if chosen else None

    def files_to_read(self, title: str, kinds: str) -> list[Path]:
        folder, kinds = str(self.last_folder), f"{kinds};;All files (*)"
        return self._chosen(QFileDialog.getOpenFileNames(self.window, title, folder, kinds)[0])

    def file_to_read(self, title: str, kinds: str, folder: Path | None = None) -> Path | None:
        start, kinds = str(folder or self.last_folder), f"{kinds};;All files (*)"
        name = QFileDialog.getOpenFileName(self.window, title, start, kinds)[0]
        return self._chosen([name])[0] if name else None

    def folder(self, title: str) -> Path | None:
        name = QFileDialog.getExistingDirectory(self.window, title, str(self.last_folder))
        return self._chosen([name])[0] if name else None

    def _chosen(self, names: list[str]) -> list[Path]:
        if names:
            self.memory.setValue("last_folder", str(Path(names[0]).parent))
        return [Path(name) for name in names]
