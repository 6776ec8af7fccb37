"""What a training run has done so far, as the study keeps it and the window draws it."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from study.folder import Study


class Score(BaseModel):
    """A policy's mean returns. `learned` is under the latest reward, and empty before the first."""

    true: list[float]
    learned: list[float] = []


class Checkpoint(BaseModel):
    """The policies after a round, with a score for each."""

    answers: int
    steps: int
    scores: list[Score]


class History(BaseModel):
    """A run. It is resumed only by one with the same `plan`.

    `answer_ids` are those that any of its rewards was fitted to. The videos are clips' folders in
    the training folder: one of the untrained policy, and one for each of the latest.
    """

    class Plan(BaseModel):
        """What the run was asked for. `weights` has each policy's shares of the objectives."""

        task: str
        simulated: bool
        labels: int
        steps: int
        seed: int
        weights: list[tuple[float, ...]]

    plan: Plan
    checkpoints: list[Checkpoint] = []
    answer_ids: set[str] = set()
    first_video: str | None = None
    latest_videos: list[str] = []
    status: str = ""

    @property
    def is_finished(self) -> bool:
        return bool(self.checkpoints) and self.checkpoints[-1].steps >= self.plan.steps


def training_folder(study: Study) -> Path:
    """All of it rests on the answers, so deleting anybody removes it."""
    return study.derived_folder / "training"


def history_file(study: Study) -> Path:
    return training_folder(study) / "history.json"


def policy_file(study: Study) -> Path:
    return training_folder(study) / "policy.npz"


def read_history(study: Study) -> History | None:
    """None if there is none, or it is damaged: it can all be worked out again."""
    try:
        return History.model_validate_json(history_file(study).read_bytes())
    except (OSError, ValidationError):
        return None
