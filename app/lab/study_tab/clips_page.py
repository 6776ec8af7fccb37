"""The study's clips: watch any, add one's own, take one out."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from app.lab.frame.context import LabContext
from app.lab.frame.dialogs import VideosDialog
from app.lab.frame.notices import Notice
from app.lab.widgets.parts import STRETCH, Line, ask, button, card, column, label, name_list, row
from app.lab.widgets.player import Player
from app.lab.work import jobs
from study.clips.clip import Clip

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".wmv", ".gif")


class ClipsPage(QWidget):
    def __init__(self, context: LabContext) -> None:
        super().__init__()
        self._context = context
        self._clips: Sequence[Clip] = ()
        self._loaded: Clip | None = None
        self.names = name_list("Clips")
        self.player = Player()
        self._name, self._about = Line("heading"), label(kind="muted")
        self._problems = Notice("failure")
        self._problems.hide()
        self.remove = button("Remove…", self._remove)
        tools = row(button("Add videos…", self.add_videos), self.remove, STRETCH)
        hint = label("You can also drop videos on this window.", "muted")
        self._viewer = card(self._name, self._about, self.player)
        sides = row(spacing=12)
        sides.addLayout(column(self.names, tools, hint), 1)
        sides.addWidget(self._viewer, 2)
        layout = column(self._problems, sides)
        layout.setContentsMargins(0, 12, 16, 12)
        self.setLayout(layout)
        self.names.currentRowChanged.connect(self._show_chosen)
        context.open.opened.connect(self._study_changed)
        context.open.changed.connect(self._study_changed)

    def add_videos(self, videos: Sequence[Path] = (), table: Path | None = None) -> None:
        kinds = f"Videos ({' '.join('*' + suffix for suffix in VIDEO_SUFFIXES)})"
        if videos := videos or self._context.files_to_read("Add videos", kinds):
            dialog = VideosDialog(self._context, videos, table)
            if dialog.exec():
                self._context.start("Adding videos", jobs.add_videos, videos, *dialog.answers())
            dialog.deleteLater()

    def showEvent(self, _: QShowEvent) -> None:
        self._show_chosen()

    @property
    def _chosen(self) -> Clip | None:
        index = self.names.currentRow()
        return self._clips[index] if 0 <= index < len(self._clips) else None

    def _study_changed(self) -> None:
        snapshot = self._context.open.snapshot
        self._problems.say("\n".join(snapshot.clip_problems[:5]))
        if snapshot.clips != self._clips:
            new = [clip for clip in snapshot.clips if clip not in self._clips]
            wanted = new[0] if new else self._chosen
            self.names.clear()
            self._clips = snapshot.clips
            self.names.addItems([clip.name for clip in self._clips])
            self.names.setCurrentRow(self._clips.index(wanted) if wanted in self._clips else 0)
        self._show_chosen()

    def _show_chosen(self) -> None:
        clip = self._chosen
        self.remove.setEnabled(clip is not None)
        self.player.setEnabled(clip is not None)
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
                f"Task: {clip.task} · Agent: {clip.agent} · {clip.steps:,} steps, "
                f"{clip.steps / clip.fps:.0f} s{ending}\n{clip.driver}".strip()
            )
            self.player.load(clip)
            self.player.set_playing(True)

    def _remove(self) -> None:
        clip = self._chosen
        if not (clip and clip.folder):
            return
        aside = self._context.open.study.removed_clips_folder
        question = (
            f"Stop showing {clip.name}? It moves to the study's folder {aside.name}, and the "
            "answers about it are kept."
        )
        if ask(self, "Remove a clip", question, "Remove"):
            self.player.video.clear()
            places = (aside / (f"{clip.name}-{n}" if n > 1 else clip.name) for n in count(1))
            try:
                aside.mkdir(exist_ok=True)
                clip.folder.rename(next(place for place in places if not place.exists()))
            except OSError as error:
                self._context.notices.fail(error)
