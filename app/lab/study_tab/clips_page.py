"""The study's clips: watch any, add more, and relabel or remove several at once."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableWidget, QTableWidgetItem, QWidget

from app.lab.frame.clip_dialogs import (
    ClipDialog,
    LeRobotDialog,
    RecordDialog,
    RelabelDialog,
    VideosDialog,
)
from app.lab.frame.context import LabContext
from app.lab.frame.notices import Notice
from app.lab.widgets.parts import (
    STRETCH,
    ElidedLabel,
    ask,
    button,
    card,
    column,
    label,
    named,
    row,
    tooltip,
)
from app.lab.widgets.player import Player
from app.lab.work import clip_jobs
from study.clips.clip import Clip
from study.plurals import counted

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".gif")
_COLUMNS = ("Clip", "Task", "Agent", "Length")
_HINT = "Drop videos on this window to add them. Shift or Ctrl selects several clips."


class ClipTable(QTableWidget):
    """A row for each clip, of which any number can be selected."""

    def __init__(self) -> None:
        super().__init__(0, len(_COLUMNS))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.clips: Sequence[Clip] = ()
        self.setHorizontalHeaderLabels(_COLUMNS)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    @property
    def current(self) -> Clip | None:
        return self.clips[self.currentRow()] if 0 <= self.currentRow() < len(self.clips) else None

    @property
    def selected(self) -> list[Clip]:
        rows = sorted(index.row() for index in self.selectionModel().selectedRows())
        return [self.clips[number] for number in rows]

    def fill(self, clips: Sequence[Clip]) -> None:
        """New clips are selected. If there are none, the selection stays."""
        new = {clip.id for clip in clips} - {clip.id for clip in self.clips}
        wanted = new if new and self.clips else {clip.id for clip in self.selected}
        self.setRowCount(0)
        self.clips = clips
        self.setRowCount(len(clips))
        for number, clip in enumerate(clips):
            length = f"{clip.seconds:.1f} s{', sound' * clip.sound}"
            for place, text in enumerate((clip.name, clip.task, clip.agent, length)):
                self.setItem(number, place, cell := QTableWidgetItem(text))
                cell.setToolTip(tooltip(text))
        for place in range(1, len(_COLUMNS)):
            self.setColumnWidth(place, min(max(self.sizeHintForColumn(place) + 8, 70), 170))
        self.select([n for n, clip in enumerate(clips) if clip.id in wanted] or [0][: len(clips)])

    def select(self, rows: Sequence[int]) -> None:
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for number in rows:
            selection.select(*[self.model().index(number, 0)] * 2)
        if rows:
            self.setCurrentCell(rows[0], 0)
        self.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)


class ClipsPage(QWidget):
    """The table of clips, beside a player of the current one."""

    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self._loaded: Clip | None = None
        self.table = named(ClipTable(), "Clips")
        self.player = Player()
        self._name, self._about = ElidedLabel("heading"), label(kind="muted")
        self._problems = Notice("failure")
        self._problems.hide()
        self.relabel = button("Relabel…", self._relabel)
        self.remove = button("Remove…", self._remove)
        others, menu = button("Add episodes"), QMenu(self)
        menu.addAction("Record a Gymnasium environment…", self._record)
        menu.addAction("From a LeRobot data set…", self._add_lerobot)
        others.setMenu(menu)
        tools = row(
            button("Add videos…", self.add_videos), others, STRETCH, self.relabel, self.remove
        )
        self._count = label(kind="muted")
        sides = row(spacing=12)
        sides.addLayout(column(self.table, tools, self._count), 6)
        keeps_room = self.player.sizePolicy()
        keeps_room.setRetainSizeWhenHidden(True)
        self.player.setSizePolicy(keeps_room)
        sides.addWidget(card(self._name, self._about, self.player), 5)
        layout = column(self._problems, sides)
        layout.setContentsMargins(0, 12, 16, 12)
        self.setLayout(layout)
        self.table.currentCellChanged.connect(self._show_current)
        self.table.itemSelectionChanged.connect(self._show_selection)
        context.open.opened.connect(self._study_changed)
        context.open.changed.connect(self._study_changed)

    def add_videos(self, videos: Sequence[Path] = (), table: Path | None = None) -> None:
        kinds = f"Videos ({' '.join('*' + suffix for suffix in VIDEO_SUFFIXES)})"
        if videos := videos or self._context.files_to_read("Add videos", kinds):
            dialog = VideosDialog(self._context, videos, table)
            self._run(dialog, "Adding videos", clip_jobs.add_videos)

    def showEvent(self, _: QShowEvent) -> None:
        self._show_current()

    def _run(self, dialog: ClipDialog, title: str, job: Callable[..., object]) -> None:
        if dialog.exec():
            self._context.start(title, job, *dialog.answers())
        dialog.deleteLater()

    def _record(self) -> None:
        self._run(RecordDialog(self._context), "Recording episodes", clip_jobs.record)

    def _add_lerobot(self) -> None:
        if folder := self._context.folder("The LeRobot data set's folder"):
            dialog = LeRobotDialog(self._context, folder)
            self._run(dialog, "Adding episodes", clip_jobs.add_lerobot)

    def _relabel(self) -> None:
        dialog = RelabelDialog(self._context, self.table.selected)
        self._run(dialog, "Relabelling clips", clip_jobs.relabel)

    def _remove(self) -> None:
        clips, aside = self.table.selected, self._context.open.study.removed_clips_folder
        what = clips[0].name if len(clips) == 1 else f"these {len(clips)} clips"
        question = (
            f"Stop showing {what}? The files move to the study's folder {aside.name}, and the "
            "answers are kept."
        )
        if ask(self, "Remove clips", question, "Remove"):
            self.player.video.clear()  # Windows moves no folder in which a file is open.
            self._loaded = None
            self._context.start("Removing clips", clip_jobs.remove, [clip.id for clip in clips])

    def _study_changed(self) -> None:
        snapshot = self._context.open.snapshot
        self._problems.say("\n".join(snapshot.clip_problems[:5]))
        if snapshot.clips != self.table.clips:
            self.table.fill(snapshot.clips)
            self._show_current()
        self._show_selection()

    def _show_selection(self) -> None:
        clips = self.table.selected
        for control in (self.relabel, self.remove):
            control.setEnabled(bool(clips))
        seconds = sum(clip.seconds for clip in clips)
        several = f"{counted(len(clips), 'clip')} selected, {seconds:,.0f} s in all."
        self._count.setText(several if len(clips) > 1 else _HINT)

    def _show_current(self) -> None:
        clip = self.table.current
        self.player.setVisible(clip is not None)
        if clip is None:
            self._loaded = None
            self._name.setText("No clips")
            self._about.setText("Add a video for people to judge.")
            self.player.video.clear()
        elif clip != self._loaded and self.isVisible():
            self._loaded = clip
            ending = {True: " · succeeds", False: " · fails", None: ""}[clip.success]
            self._name.setText(clip.name)
            self._about.setText(
                f"{clip.seconds:.1f} s, in {counted(clip.steps, 'step')}"
                f"{' · with sound' * clip.sound}{ending}\n{clip.driver}".strip()
            )
            self.player.load(clip)
            self.player.set_playing(not clip.sound)  # Sound waits for Play.
