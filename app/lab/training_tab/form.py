"""The choices of a training run, as a form."""

from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QSpinBox, QVBoxLayout, QWidget

from app.lab.widgets.parts import column, label, named, row
from app.training import request as limits
from app.training.history import History
from app.training.request import PEOPLE, SIMULATED, TrainingRequest

_ENVIRONMENTS = "Pendulum-v1", "CartPole-v1", "Acrobot-v1"
_TEACHERS = {"People at the kiosk": PEOPLE, "Simulated": SIMULATED}


class TrainingForm(QWidget):
    """An environment, a teacher and a budget."""

    def __init__(self) -> None:
        super().__init__()
        self.environment, self.teacher = QComboBox(editable=True), QComboBox()
        self.environment.addItems(_ENVIRONMENTS)
        self.environment.setMinimumContentsLength(14)
        for words, teacher in _TEACHERS.items():
            self.teacher.addItem(words, teacher)
        self.labels = QSpinBox(minimum=1, maximum=limits.MOST_LABELS, singleStep=10)
        self.steps = QSpinBox(minimum=1, maximum=limits.MOST_STEPS, singleStep=10_000)
        self.steps.setGroupSeparatorShown(True)
        self.objectives = QSpinBox(maximum=limits.MOST_OBJECTIVES)
        self.objectives.setSpecialValueText("Default")
        self.goal = QLineEdit(placeholderText="What the robot should do")
        self.labels.setValue(limits.LABELS)
        self.steps.setValue(limits.STEPS)
        self._seed = 0
        fields = {
            "Gymnasium environment": self.environment,
            "Teacher": self.teacher,
            "Answers": self.labels,
            "Steps": self.steps,
            "Objectives": self.objectives,
            "Goal": self.goal,
        }
        self.setLayout(line := row(*(_titled(*field) for field in fields.items()), spacing=12))
        line.setStretch(len(fields) - 1, 1)

    def request(self) -> TrainingRequest:
        return TrainingRequest(
            self.environment.currentText().strip(),
            self.teacher.currentData(),
            self.labels.value(),
            self.steps.value(),
            self._seed,
            self.objectives.value() or None,
            self.goal.text().strip() or None,
        )

    def show_plan(self, plan: History.Plan) -> None:
        """So that Train carries that run on."""
        self.environment.setCurrentText(plan.task)
        self.teacher.setCurrentIndex(self.teacher.findData(SIMULATED if plan.simulated else PEOPLE))
        self.labels.setValue(plan.labels)
        self.steps.setValue(plan.steps)
        self.objectives.setValue(len(plan.weights[0]))
        self._seed = plan.seed


def _titled(title: str, field: QWidget) -> QVBoxLayout:
    field.setSizePolicy(field.sizePolicy().horizontalPolicy(), QSizePolicy.Policy.Preferred)
    titled = column(label(title, "muted", wrap=False), named(field, title), spacing=3)
    titled.setStretch(1, 1)
    return titled
