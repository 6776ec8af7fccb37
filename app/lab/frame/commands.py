"""What the menus do with whole studies and their files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from app.desktop import shortcuts
from app.lab.frame.context import LabContext
from app.lab.frame.dialogs import TABLES, NewStudyDialog
from app.lab.frame.import_dialog import ImportDialog
from app.lab.frame.imports import show_imports, start_import
from app.lab.frame.merging import start_merge
from app.lab.widgets.parts import ask
from app.lab.work import jobs


class Commands:
    """The menus' commands on whole studies.

    `open_study` opens a folder in the window, and says whether it did.
    `show_fits` turns to the Analysis tab.
    """

    def __init__(
        self,
        context: LabContext,
        open_study: Callable[[Path], bool],
        show_fits: Callable[[], object],
    ) -> None:
        self._context, self._open_study, self._show_fits = context, open_study, show_fits

    def new(self) -> None:
        dialog = NewStudyDialog(self._context)
        if dialog.exec():
            preset, title = dialog.preset.currentText(), dialog.title.text().strip()
            call = partial(jobs.create, dialog.folder, preset, title)
            self._context.notices.start("Making the study", call, self._open_study)
        dialog.deleteLater()

    def open(self) -> None:
        if folder := self._context.folder("Open a study"):
            self._open_study(folder)

    def show_folder(self) -> None:
        _reveal(self._context.open.study.folder)

    def export(self, *, publication: bool = False) -> None:
        """Into a folder of its own, so that choosing the desktop does not litter it."""
        if parent := self._context.folder("Where the folder of CSV files goes"):
            name = f"{self._context.open.study.folder.name}-{'public' if publication else 'export'}"
            target = parent if parent.name == name else parent / name
            then = partial(self._offer, "Show the folder", target)
            self._context.start("Exporting", jobs.export, target, publication, then=then)

    def report(self) -> None:
        name = f"{self._context.open.study.folder.name}-report.html"
        if file := self._context.file_to_write("Write the report", name):
            then = partial(self._offer, "Open it", file)
            self._context.start("Writing the report", jobs.report, file, then=then)

    def import_table(self, file: Path | None = None) -> None:
        if file := file or self._context.file_to_read("Import a table", TABLES):
            dialog = ImportDialog(self._context, file)
            if dialog.exec():
                start_import(self._context, dialog.kind.currentText(), file, dialog.options())
            dialog.deleteLater()

    def imports(self) -> None:
        show_imports(self._context)

    def import_charm(self) -> None:
        source = self._context.folder("The checkout of the published CHARM data")
        if not source:
            return
        dialog = NewStudyDialog(self._context, "The published CHARM study", "charm")
        if dialog.exec():
            folder = dialog.folder

            def opened(said: str) -> None:
                if self._open_study(folder):
                    self._show_fits()
                self._context.notices.tell(said)

            call = partial(jobs.import_charm, source, folder, dialog.title.text().strip())
            self._context.notices.start("Importing", call, opened)
        dialog.deleteLater()

    def merge(self) -> None:
        if other := self._context.folder("The other kiosk's study"):
            start_merge(self._context, other)

    def check(self) -> None:
        self._context.start("Checking", jobs.check)

    def back_up(self) -> None:
        self._context.start("Backing up", jobs.back_up)

    def restore(self) -> None:
        backups = self._context.open.study.backups_folder
        if backup := self._context.file_to_read("Restore a backup", "Backups (*.sqlite)", backups):
            question = (
                f"Go back to the answers in {backup.name}? Those stored now are first kept as a "
                "backup of their own."
            )
            if ask(self._context.window, "Restore a backup", question, "Restore"):
                self._context.start("Restoring", jobs.restore, backup)

    def put_in_menu(self, wanted: bool) -> None:
        change = shortcuts.add_to_menu if wanted else shortcuts.remove_from_menu
        self._context.notices.start("Changing the desktop's menu", change)

    def starts_at_login(self) -> bool:
        chosen = shortcuts.autostart()
        return chosen is not None and chosen.study == self._context.open.study.folder.resolve()

    def autostart(self, wanted: bool) -> None:
        change = shortcuts.set_autostart if wanted else shortcuts.remove_autostart
        self._context.start("Changing what starts at log-in", change)

    def _offer(self, words: str, path: Path, said: str) -> None:
        self._context.notices.tell(said, (words, partial(_reveal, path)))


def _reveal(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
