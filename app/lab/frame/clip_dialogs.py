"""The dialogs that add and relabel clips. Each one's `answers` are its job's arguments."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QCompleter, QLineEdit, QSpinBox

from app.lab.frame.context import LabContext
from app.lab.frame.dialogs import TABLES, FormDialog
from app.lab.frame.step_columns import StepColumns
from app.lab.widgets.parts import STRETCH, button, column, label, named, row
from app.lab.work.clip_jobs import VideoDetails, lerobot_cameras
from study.clips.clip import Clip
from study.clips.goals import task_goals
from study.errors import StudyError

_TASK = "Only clips of one task are compared with each other."
_AGENT = "Which robot or policy this is. Results compare agents."
_GOAL = "One sentence, which people read before they judge."
_GOAL_EXAMPLE = "The robot should pour the water without spilling any."


class ClipDialog(FormDialog):
    """A form whose button is enabled once it is `complete`."""

    def answers(self) -> tuple[object, ...]:
        raise NotImplementedError

    def complete(self) -> bool:
        return True

    def _check(self) -> None:
        self.go.setEnabled(self.complete())

    def _explain(self, text: str) -> None:
        self.form.addRow("", label(text, "muted", wrap=False))

    def _name_box(self, title: str, names: Iterable[str], explanation: str) -> QComboBox:
        box = QComboBox(editable=True)
        if completer := box.completer():  # Inline, it would finish a new name as an old one.
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        box.addItems(sorted(set(names)))
        box.setCurrentIndex(-1)
        box.currentTextChanged.connect(self._check)
        self.form.addRow(title, box)
        self._explain(explanation)
        return box

    def _goal_line(self) -> QLineEdit:
        line = QLineEdit(placeholderText=_GOAL_EXAMPLE)
        self.form.addRow("&Goal", line)
        self._explain(_GOAL)
        return line


class VideosDialog(ClipDialog):
    """The details of some videos, and for a single one its table."""

    def __init__(
        self, context: LabContext, videos: Sequence[Path], table: Path | None = None
    ) -> None:
        super().__init__(context, "Add videos", "Add")
        self._videos, clips = videos, context.open.snapshot.clips
        self._goals: dict[str, str] = {}
        with suppress(StudyError):  # The Study tab explains a mistake in the wording.
            self._goals = task_goals(context.open.study)
        self.task = self._name_box("&Task", (clip.task for clip in clips), _TASK)
        self.goal = self._goal_line()
        self.agent = self._name_box("&Agent", (clip.agent for clip in clips), _AGENT)
        self.sound = QCheckBox("Keep the &sound")
        self.form.addRow("", self.sound)
        self._explain("People hear it in trials that show a clip whole.")
        self.table, self.columns = named(QLineEdit(), "Table"), StepColumns()
        if len(videos) == 1:
            self.form.addRow("Table", row(self.table, button("Browse…", self._browse)))
            self._explain("Optional: a row for each step, with rewards or features.")
        what = videos[0].name if len(videos) == 1 else f"{len(videos)} videos"
        sides = row(column(self.form, STRETCH), self.columns, spacing=24)
        self._lay_out(label(what, "heading"), sides)
        self.task.currentTextChanged.connect(self._offer_goal)
        self.table.textChanged.connect(self._table_edited)
        self.columns.changed.connect(self._check)
        self.finished.connect(self.columns.stop)
        self.table.setText(str(table) if table and len(videos) == 1 else "")
        if self.task.count() == 1:  # A second robot is compared only if its task is the same.
            self.task.setCurrentIndex(0)
            self.agent.setFocus()
        self._check()

    @property
    def _table_file(self) -> Path | None:
        return Path(text) if (text := self.table.text().strip()) else None

    def answers(self) -> tuple[Sequence[Path], VideoDetails]:
        return self._videos, VideoDetails(
            self.task.currentText().strip(),
            self.agent.currentText().strip(),
            self.goal.text().strip() or None,
            self.sound.isChecked(),
            self._table_file,
            self.columns.options,
        )

    def complete(self) -> bool:
        _, details = self.answers()
        return bool(details.task and details.agent and self.columns.accepted)

    def _table_edited(self) -> None:
        was_hidden = self.columns.isHidden()
        self.columns.read(self._table_file)
        if was_hidden != self.columns.isHidden() and self.isVisible():
            middle = self.geometry().center()
            self.adjustSize()
            self.setGeometry(self.rect().translated(middle - self.rect().center()))

    def _offer_goal(self, task: str) -> None:
        if not self.goal.isModified():
            self.goal.setText(self._goals.get(task.strip(), ""))
            self.goal.home(False)

    def _browse(self) -> None:
        if file := self._context.file_to_read("The video's table", TABLES):
            self.table.setText(str(file))


class RelabelDialog(ClipDialog):
    """A new task or agent for some clips."""

    def __init__(self, context: LabContext, chosen: Sequence[Clip]) -> None:
        super().__init__(context, "Relabel clips", "Relabel")
        self._chosen, clips = chosen, context.open.snapshot.clips
        self.task = self._name_box("&Task", (clip.task for clip in clips), _TASK)
        self.agent = self._name_box("&Agent", (clip.agent for clip in clips), _AGENT)
        for box, names in (
            (self.task, {clip.task for clip in chosen}),
            (self.agent, {clip.agent for clip in chosen}),
        ):
            if line := box.lineEdit():
                line.setPlaceholderText(f"Unchanged: {', '.join(sorted(names))}")
        what = chosen[0].name if len(chosen) == 1 else f"{len(chosen)} clips"
        kept = label("The answers so far are kept, and count under the new labels.")
        self._lay_out(label(what, "heading"), self.form, kept, STRETCH)
        self._check()

    def answers(self) -> tuple[list[str], str | None, str | None]:
        task, agent = (box.currentText().strip() or None for box in (self.task, self.agent))
        return [clip.id for clip in self._chosen], task, agent

    def complete(self) -> bool:
        return any(self.answers()[1:])


class RecordDialog(ClipDialog):
    """Which Gymnasium environment to film, and how often."""

    def __init__(self, context: LabContext) -> None:
        super().__init__(context, "Record episodes", "Record")
        usual = "CartPole-v1", "MountainCar-v0", "Pendulum-v1"
        self.environment = self._name_box("&Environment", usual, "Its Gymnasium id.")
        self.goal = self._goal_line()
        self.episodes = QSpinBox(minimum=1, maximum=100_000, value=10)
        self.form.addRow("E&pisodes", self.episodes)
        self.policy = QLineEdit(placeholderText="None: random actions")
        browse = button("Browse…", lambda: self._choose_policy(context))
        self.form.addRow("Policy", row(named(self.policy, "Policy"), browse))
        self.number = QSpinBox(maximum=99)
        self.number.setSpecialValueText("The only one")
        self.form.addRow("&Which of its policies", self.number)
        self._lay_out(self.form, STRETCH)
        self._check()

    def _choose_policy(self, context: LabContext) -> None:
        if file := context.file_to_read("A saved policy", "Policies (*.npz)"):
            self.policy.setText(str(file))

    def answers(self) -> tuple[str, int, str | None, Path | None, int | None]:
        name, goal = self.environment.currentText().strip(), self.goal.text().strip() or None
        policy = Path(file) if (file := self.policy.text().strip()) else None
        return name, self.episodes.value(), goal, policy, self.number.value() or None

    def complete(self) -> bool:
        return bool(self.answers()[0])


class LeRobotDialog(ClipDialog):
    """Which camera and episodes of a LeRobot data set to add."""

    def __init__(self, context: LabContext, folder: Path) -> None:
        super().__init__(context, "Add a LeRobot data set", "Add")
        self._folder = folder
        self.camera, self.episodes = (
            QComboBox(),
            QLineEdit(placeholderText="All, or such as 0-9,20"),
        )
        self.form.addRow("&Camera", self.camera)
        self.form.addRow("&Episodes", self.episodes)
        self._lay_out(label(folder.name, "heading"), self.form, STRETCH)
        context.open.ask(lerobot_cameras, folder, then=self._offer_cameras)

    def _offer_cameras(self, cameras: list[str]) -> None:
        with suppress(RuntimeError):  # The dialog may have been closed meanwhile.
            self.camera.addItems(cameras)

    def answers(self) -> tuple[Path, str | None, str]:
        return self._folder, self.camera.currentText() or None, self.episodes.text().strip()
