"""The Training tab."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QWidget

from app.analysis.findings import Shown
from app.lab.frame.context import LabContext
from app.lab.training_tab.form import TrainingForm
from app.lab.training_tab.trainer import Trainer
from app.lab.widgets.findings_page import FindingsPage
from app.lab.widgets.parts import STRETCH, ask, button, card, column, frame, label, named, row
from app.lab.widgets.player import Player
from app.training.findings import front_figures, outcome, return_figures
from app.training.history import History, policy_file, read_history, training_folder
from app.training.request import PEOPLE, PRESET, TrainingRequest
from study.clips.clip import Clip, Segment, read_clip
from study.clips.writing import folder_name
from study.errors import StudyError
from study.folder import Study
from study.outputs import require_safe_output
from study.store.locks import is_training

_POLL_MS = 1000
_INTRODUCTION = (
    "Teach a robot from answers. Atrium films its policy, has the kiosk ask about it, fits a "
    "reward, trains on that, and goes round again."
)
_NEW_STUDY, _THIS_STUDY = "In a new study", "In this one"


class _PolicyVideo(QFrame):
    """A card that plays one policy."""

    def __init__(self, title: str, *beside: QWidget) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.player = Player()
        self.clip: Clip | None = None
        top = row(label(title, "strong", wrap=False), STRETCH, *beside)
        self.setLayout(column(top, self.player, spacing=6, margin=(14, 10)))

    def play(self, clip: Clip | None) -> None:
        self.setVisible(clip is not None)
        if clip != self.clip:
            self.clip = clip
            if clip:
                self.player.load(clip)
            else:
                self.player.video.clear()
            self.player.set_playing(self.isVisible())


class TrainingTab(QWidget):
    """A form that starts a run, over its returns and videos. It shows a command's run too."""

    def __init__(self, context: LabContext, open_study: Callable[[Path], bool]) -> None:
        super().__init__()
        self._context, self._open_study = context, open_study
        self.history: History | None = None
        self._latest: list[Clip] = []
        self.form, self.page, self.trainer = TrainingForm(), FindingsPage(context), Trainer(self)
        self.train = button("Train", self._start_or_stop, "primary")
        self.answer = button("Answer here", lambda: context.kiosk_wanted.emit(["--windowed"]))
        self.save = button("Save the policy…", self._save)
        self.status = label()
        self.choice = named(QComboBox(), "Policy")
        self.first, self.latest = _PolicyVideo("Untrained"), _PolicyVideo("Latest", self.choice)
        manual = button("Manual", lambda: context.manual_wanted.emit("training.md"), "quiet")
        actions = row(self.train, self.status, self.answer, self.save, manual, spacing=12)
        actions.setStretch(1, 1)
        body = row(self.page, frame(column(self.latest, self.first, spacing=12)), spacing=12)
        body.setStretch(0, 3)
        body.setStretch(1, 2)
        self.setLayout(whole := column(card(self.form, actions), body, spacing=12, margin=16))
        whole.setStretch(1, 1)
        self.choice.activated.connect(self._draw)
        self.page.segment_clicked.connect(self._choose)
        self.trainer.failed.connect(context.notices.fail)
        self.trainer.ended.connect(self.refresh)
        context.open.opened.connect(self._forget)
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._poll.start()
        self.refresh()
        for video in self.first, self.latest:
            video.player.set_playing(video.clip is not None)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._poll.stop()

    def refresh(self) -> None:
        study, old = self._context.open.study, self.history
        self.history = history = read_history(study)
        if history and not (old and old.plan == history.plan):
            self.form.show_plan(history.plan)
            self.choice.clear()
            self.choice.addItems([f"Policy {i + 1}" for i in range(len(history.plan.weights))])
            self.choice.setCurrentIndex(len(history.plan.weights) // 2)
        if not (old and history and old.checkpoints == history.checkpoints):
            self._draw()
        is_own, is_running = self.trainer.running, is_training(study)
        self.form.setEnabled(not (is_own or is_running))
        self.train.setText("Stop" if is_own else "Train")
        self.train.setEnabled(is_own or not is_running)
        has_policy = bool(history and len(history.checkpoints) > 1)
        self.answer.setVisible(
            bool(
                is_running
                and history
                and not history.plan.simulated
                and self._context.open.snapshot.clips
            )
        )
        self.save.setVisible(has_policy)
        if history and history.status and (is_running or (history.is_finished and not is_own)):
            self.status.setText(f"{history.status}.")
        elif is_own or is_running:
            self.status.setText("Starting…")
        else:
            self.status.setText("Stopped. Train carries it on." if history else _INTRODUCTION)

    def _forget(self) -> None:
        self.trainer.stop()
        self.history = None
        self.page.keep_only()
        if self.isVisible():
            self.refresh()

    def _draw(self) -> None:
        history, chosen = self.history, max(self.choice.currentIndex(), 0)
        first = self._videos([history.first_video] if history and history.first_video else [])
        self._latest = self._videos(history.latest_videos if history else [])
        self._context.open.other_videos = {clip.id: clip for clip in self._latest}
        self.first.play(first[0] if first else None)
        self.latest.play(self._latest[chosen] if chosen < len(self._latest) else None)
        self.choice.setVisible(self.choice.count() > 1)
        findings: list[Shown] = []
        if history and len(history.checkpoints) > 1:
            self.page.simulated = history.plan.simulated
            videos = [Segment(clip.id, 0, clip.steps) for clip in self._latest]
            findings += front_figures(history, videos)
            findings += [*return_figures(history, chosen), *outcome(history)]
        self.page.keep_only([finding.key for finding in findings])
        for finding in findings:
            self.page.add(finding)

    def _videos(self, names: list[str]) -> list[Clip]:
        with suppress(StudyError, OSError):  # A deletion removes them at any moment.
            return [read_clip(training_folder(self._context.open.study) / name) for name in names]
        return []

    def _choose(self, video: Segment) -> None:
        self.choice.setCurrentIndex([clip.id for clip in self._latest].index(video.clip))
        self._draw()

    def _start_or_stop(self) -> None:
        if self.trainer.running:
            self.trainer.stop()
        elif self._find_a_study(request := self.form.request()):
            self.trainer.start(self._context.open.study.folder, request)
        self.refresh()

    def _find_a_study(self, request: TrainingRequest) -> bool:
        """A study that is about something else should not gain clips or answers unasked."""
        snapshot, task = self._context.open.snapshot, str(request.environment)
        is_simulated = request.teacher != PEOPLE
        changes_kind = snapshot.simulated != is_simulated and (snapshot.simulated or snapshot.clips)
        if not (changes_kind or any(clip.task != task for clip in snapshot.clips)):
            return True
        question = f"This study has other clips or answers. Where should {task} be trained?"
        choices = (_NEW_STUDY,) if changes_kind else (_NEW_STUDY, _THIS_STUDY)
        if (choice := ask(self, "Train", question, *choices)) != _NEW_STUDY:
            return choice == _THIS_STUDY
        name = f"{'simulated-' * is_simulated}{folder_name(task)}"
        folders = (self._context.open.study.folder.with_name(f"{name}-{i}") for i in count(1))
        try:
            created = Study.create(next(f for f in folders if not f.exists()), PRESET)
        except (StudyError, OSError) as error:
            self._context.notices.fail(error)
            return False
        return self._open_study(created.folder)

    def _save(self) -> None:
        if file := self._context.file_to_write("Save the policy", "policy.npz"):
            try:
                require_safe_output(file)
                shutil.copyfile(policy_file(self._context.open.study), file)
            except (StudyError, OSError) as error:
                self._context.notices.fail(error)
            else:
                self._context.notices.tell(f"Saved {file}.")
