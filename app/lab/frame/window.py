"""The researcher window."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QStackedWidget, QTabBar

from app.lab.analysis_tab.tab import AnalysisTab
from app.lab.frame.commands import Commands
from app.lab.frame.context import LabContext
from app.lab.frame.dialogs import TABLE_SUFFIXES
from app.lab.frame.kiosk_launcher import KioskRun
from app.lab.frame.menus import add_menus
from app.lab.frame.notices import JobStrip, Notice
from app.lab.participants_tab.tab import ParticipantsTab
from app.lab.study_tab.tab import StudyTab
from app.lab.training_tab.tab import TrainingTab
from app.lab.widgets import theme
from app.lab.widgets.manual import ManualWindow
from app.lab.widgets.parts import ElidedLabel, ask, button, column, frame, label, row
from app.lab.widgets.theme import Appearance
from app.lab.work import crowds
from app.lab.work.worker import end_workers
from study.errors import StudyError
from study.folder import Study

STUDY, PARTICIPANTS, ANALYSIS, TRAINING = range(4)
CROWD = 120
_MOST_RECENT = 10
_SIZE = QSize(1400, 900)
_LEAST_TAB_HEIGHT = 340


class LabWindow(QMainWindow):
    """The researcher window: its header, its tabs and its notices."""

    def __init__(self, study: Study, memory: QSettings) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(theme.IMAGES / "icon.svg")))
        self.memory = memory
        remembered = memory.value("appearance")
        self.appearance = next((a for a in Appearance if a == remembered), Appearance.SYSTEM)
        self.context = context = LabContext(self, study, memory)
        self.commands = Commands(
            context, self.open_study, lambda: self.tabs.setCurrentIndex(ANALYSIS)
        )
        self.study_tab = StudyTab(context)
        self.participants_tab = ParticipantsTab(context)
        self.analysis_tab = AnalysisTab(context)
        self.training_tab = TrainingTab(context, self.open_study)
        self._crowd: JobStrip | None = None
        self._home: Path | None = None
        self._lay_out()
        add_menus(self)
        self._apply_theme()
        context.crowd_wanted.connect(self.start_crowd)
        context.rehearsal_wanted.connect(self._start_crowd)
        context.manual_wanted.connect(self.show_manual)
        context.kiosk_wanted.connect(self.start_kiosk)
        context.open.changed.connect(self._show_state)
        self.study_tab.refused.connect(lambda: self.tabs.setCurrentIndex(STUDY))
        self.study_tab.refreshed.connect(self._show_state)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.open_study(study.folder)
        self._recall_layout()

    def open_study(self, folder: Path) -> bool:
        try:
            study = Study.open(folder.absolute())
        except (OSError, StudyError) as error:
            self.context.notices.fail(error)
            return False
        if QApplication.activeModalWidget():
            # A task has made a study while a dialog is open, whose answer is meant for this one.
            offer = ("Open it", partial(self.open_study, folder))
            self.context.notices.tell(f"{folder} is ready.", offer)
            return False
        if not self.study_tab.settle():
            return False
        if self._crowd in self.context.notices.tasks:
            self.context.notices.cancel(self._crowd)
        self._home = None
        self.context.notices.clear()
        if self.context.clip_window:
            self.context.clip_window.close()
        self.context.open.open(study)
        recent = dict.fromkeys([study.folder, *self.recent_studies()])
        self.memory.setValue("recent", [str(path) for path in recent][:_MOST_RECENT])
        return True

    def recent_studies(self) -> list[Path]:
        names = self.memory.value("recent", [], list)
        return [Path(name) for name in names] if isinstance(names, list) else []

    def start_kiosk(self, options: Sequence[str]) -> None:
        if self.study_tab.settle():
            run = KioskRun(self, self.context.open.study.folder, options)
            notices = self.context.notices
            starting = f"Starting the {'preview' if '--preview' in options else 'kiosk'}."
            run.failed.connect(lambda _: notices.withdraw(starting))
            run.failed.connect(notices.fail)
            notices.tell(starting)

    def start_crowd(self) -> None:
        self._start_crowd(None)

    def _start_crowd(self, rehearsal: crowds.Rehearsal | None) -> None:
        if self._crowd not in self.context.notices.tasks and self.study_tab.settle():
            title = "Making a study for the crowd"
            create, fill = partial(crowds.create, rehearsal), partial(self._fill, rehearsal)
            self._crowd = self.context.notices.start(title, create, fill)

    def add_videos(self, videos: tuple[Path, ...] = (), table: Path | None = None) -> None:
        self.tabs.setCurrentIndex(STUDY)
        self.study_tab.show_page("Clips")
        self.study_tab.clips.add_videos(videos, table)

    def show_manual(self, page: str) -> None:
        (self.findChild(ManualWindow) or ManualWindow(self)).show_page(page)

    def undo(self) -> None:
        if self.tabs.currentIndex() == STUDY:
            self.study_tab.undo()

    def find_participant(self) -> None:
        self.tabs.setCurrentIndex(PARTICIPANTS)
        self.participants_tab.search.setFocus()

    def set_appearance(self, appearance: Appearance) -> None:
        self.appearance = appearance
        self.memory.setValue("appearance", appearance.value)
        self._apply_theme()

    def take_files(self, paths: list[Path]) -> None:
        """A dropped study opens, a table is imported, and anything else is taken for a video."""
        first = paths[0]
        if first.is_dir() or first.name == Study(first).settings_file.name:
            self.open_study(first if first.is_dir() else first.parent)
        elif videos := tuple(p for p in paths if p.suffix.lower() not in TABLE_SUFFIXES):
            tables = [path for path in paths if path not in videos]
            self.add_videos(videos, tables[0] if tables else None)
        else:
            for table in paths:
                self.commands.import_table(table)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        # A copy, or the file manager would delete what it thinks was moved.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        # Later, so that the file manager is not held while a dialog is open.
        QTimer.singleShot(0, self, partial(self.take_files, paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        running = [task.title for task in self.context.notices.tasks if task is not self._crowd]
        question = f"Still at work: {', '.join(running).lower()}. Cancel it and quit?"
        if not self.study_tab.settle() or (running and not ask(self, "Quit", question, "Quit")):
            event.ignore()
            return
        self.memory.setValue("geometry", self.saveGeometry())
        self.memory.setValue("splitter", self.participants_tab.splitter.saveState())
        self.memory.setValue("tab", self.tabs.currentIndex())
        self.training_tab.trainer.stop()
        self.context.open.close()
        end_workers(self)

    def _lay_out(self) -> None:
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setProperty("kind", "main")
        pages = QStackedWidget()
        # Or the tallest tab, shown or not, would push the notices off a small screen.
        pages.setMinimumHeight(_LEAST_TAB_HEIGHT)
        tabs = {
            "Study": self.study_tab,
            "Participants": self.participants_tab,
            "Analysis": self.analysis_tab,
            "Training": self.training_tab,
        }
        for name, tab in tabs.items():
            self.tabs.addTab(name)
            pages.addWidget(tab)
        self.tabs.currentChanged.connect(pages.setCurrentIndex)
        self._title, self._place = (
            ElidedLabel("strong"),
            ElidedLabel("muted", Qt.TextElideMode.ElideMiddle),
        )
        for line in (self._title, self._place):
            line.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.badge = label("Simulated data", "badge", wrap=False)
        self.badge.setFixedHeight(26)
        self.back = button("Back to your study", self._go_home)
        export, self._kiosk = (
            button("Export"),
            button("Start the kiosk", lambda: self.start_kiosk([]), "primary"),
        )
        self.export_menu = QMenu(export)
        export.setMenu(self.export_menu)
        names = column(self._title, self._place, spacing=0, margin=(8, 6))
        header = row(self.tabs, names, self.badge, self.back, export, self._kiosk, margin=(16, 0))
        header.setStretch(1, 1)
        header.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom)
        self.damage = Notice("failure", "", ("Restore a backup…", self.commands.restore))
        whole = column(frame(header, "header"), self.damage, pages, self.context.notices, spacing=0)
        whole.setStretch(2, 1)
        self.setCentralWidget(frame(whole))

    def _recall_layout(self) -> None:
        self.resize(_SIZE.boundedTo(self.screen().availableSize() * 0.9))
        if isinstance(geometry := self.memory.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        elif self.size() != _SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        if isinstance(splitter := self.memory.value("splitter"), QByteArray):
            self.participants_tab.splitter.restoreState(splitter)
        self.tabs.setCurrentIndex(cast(int, self.memory.value("tab", STUDY, int)))

    def _fill(self, rehearsal: crowds.Rehearsal | None, folder: Path) -> None:
        home = self._home or self.context.open.study.folder
        if self.open_study(folder):
            self._home = home
            self.analysis_tab.expect_answers(self.analysis_tab.results if rehearsal else None)
            self.tabs.setCurrentIndex(ANALYSIS)
            title, people = (
                "A simulated crowd is answering",
                rehearsal.participants if rehearsal else CROWD,
            )
            self._crowd = self.context.start(title, crowds.fill, people, rehearsal)
            self._show_state()

    def _go_home(self) -> None:
        if self._home and self.open_study(self._home):
            self.tabs.setCurrentIndex(STUDY)

    def _apply_theme(self) -> None:
        theme.apply(self.appearance, self)

    def _show_state(self) -> None:
        snapshot, title = self.context.open.snapshot, str(self.study_tab.draft.setting("title"))
        simulated = snapshot.simulated or self._home is not None
        self._title.setText(title)
        self._place.setText(_from_home(self.context.open.study.folder))
        self.badge.setVisible(simulated)
        self.back.setVisible(self._home is not None)
        self._kiosk.setVisible(not simulated)
        self.damage.say(snapshot.store_problem)
        self.setWindowTitle(f"{title}{' (simulated)' * simulated}[*] – Atrium")
        self.setWindowModified(self.study_tab.edited)


def _from_home(folder: Path) -> str:
    home = Path.home()
    return str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder)
