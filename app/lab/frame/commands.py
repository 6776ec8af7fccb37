"""What the menus do with whole studies and their files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from app.lab.frame.context import Desk
from app.lab.frame.dialogs import TABLES, ImportDialog, NewStudyDialog
from app.lab.widgets.parts import ask
from app.lab.work import jobs


class Commands:
    """`open_study` opens a folder in the window, and says whether it did.

    `show_fits` turns to the Analysis tab.
    """

    def __init__(
        self, desk: Desk, open_study: Callable[[Path], bool], show_fits: Callable[[], object]
    ) -> None:
        self._desk, self._open_study, self._show_fits = desk, open_study, show_fits

    def new(self) -> None:
        dialog = NewStudyDialog(self._desk)
        if dialog.exec():
            preset, title = dialog.preset.currentText(), dialog.title.text().strip()
            call = partial(jobs.create, dialog.folder, preset, title)
            self._desk.notices.start("Making the study", call, self._open_study)
        dialog.deleteLater()

    def open(self) -> None:
        if folder := self._desk.folder("Open a study"):
            self._open_study(folder)

    def show_folder(self) -> None:
        _reveal(self._desk.open.study.folder)

    def export(self, *, publication: bool = False) -> None:
        """Into a folder of its own, so that choosing the desktop does not litter it."""
        if parent := self._desk.folder("Where the folder of CSV files goes"):
            name = f"{self._desk.open.study.folder.name}-{'public' if publication else 'export'}"
            target = parent if parent.name == name else parent / name
            then = partial(self._offer, "Show the folder", target)
            self._desk.start("Exporting", jobs.export, target, publication, then=then)

    def report(self) -> None:
        name = f"{self._desk.open.study.folder.name}-report.html"
        if file := self._desk.file_to_write("Write the report", name):
            then = partial(self._offer, "Open it", file)
            self._desk.start("Writing the report", jobs.report, file, then=then)

    def import_table(self, file: Path | None = None) -> None:
        if file := file or self._desk.file_to_read("Import a table", TABLES):
            dialog = ImportDialog(self._desk, file)
            if dialog.exec():
                self._desk.start("Importing", jobs.import_table, dialog.kind.currentText(), file)
            dialog.deleteLater()

    def import_charm(self) -> None:
        source = self._desk.folder("The checkout of the published CHARM data")
        if not source:
            return
        dialog = NewStudyDialog(self._desk, "The published CHARM study", "charm")
        if dialog.exec():
            folder = dialog.folder

            def opened(said: str) -> None:
                if self._open_study(folder):
                    self._show_fits()
                self._desk.notices.tell(said)

            call = partial(jobs.import_charm, source, folder, dialog.title.text().strip())
            self._desk.notices.start("Importing", call, opened)
        dialog.deleteLater()

    def merge(self) -> None:
        if other := self._desk.folder("The other kiosk's study"):
            self._desk.start("Merging", jobs.merge_in, other)

    def check(self) -> None:
        self._desk.start("Checking", jobs.check)

    def back_up(self) -> None:
        self._desk.start("Backing up", jobs.back_up)

    def restore(self) -> None:
        backups = self._desk.open.study.backups_folder
        if backup := self._desk.file_to_read("Restore a backup", "Backups (*.sqlite)", backups):
            question = (
                f"Go back to the answers in {backup.name}? Those stored now are first kept as a "
                "backup of their own."
            )
            if ask(self._desk.window, "Restore a backup", question, "Restore"):
                self._desk.start("Restoring", jobs.restore, backup)

    def _offer(self, words: str, path: Path, said: str) -> None:
        self._desk.notices.tell(said, (words, partial(_reveal, path)))


def _reveal(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
