"""Atrium from Python: open a study, get data frames, fit, predict and save."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import pandas as pd
from numpy.typing import ArrayLike

from app.analysis import charm
from app.analysis.findings import Progress
from app.analysis.mobt.answers import StudyReader
from app.analysis.mobt.summary import Summary
from app.analysis.planning.plan import Plan
from app.analysis.planning.question import PlanQuestion
from app.analysis.results import request_results
from app.analysis.results.r_script import export_with_script
from app.analysis.reward import predictions
from app.analysis.reward.choices import InputChoice
from app.analysis.reward.summary import RewardSummary
from app.simulation import PlantedDifference, simulate
from app.simulation.copies import copy_design
from app.simulation.teacher import TeacherChoice
from app.training import request as training
from app.training.policy import Policy, actor_in
from app.training.run import Trained, train
from modeling.charm import Oracle
from modeling.errors import ModelError
from modeling.mobt import Model
from modeling.reward import Reward
from study.clips import editing
from study.clips.adding import add_video
from study.clips.clip import Clip
from study.clips.episodes import add_episode
from study.clips.lerobot import add_lerobot
from study.clips.recording import RecordClips, record
from study.errors import StudyError
from study.folder import Study as Folder
from study.frames import fitted, read_frames
from study.protocol.outline import OutlineStep, study_outline
from study.selection import Selection
from study.store.imports.history import ImportSummary, Undone, list_imports, undo_import
from study.store.merge import Deletions, Merged, MergeQuestionError, Namesakes, merge
from study.tables.importing.importing import Imported, import_table
from study.tables.importing.storing.overlap import OverlapError, Relation
from study.tables.reading.options import TableOptions

__all__ = [
    "MergeQuestionError",
    "Model",
    "ModelError",
    "Oracle",
    "OverlapError",
    "Policy",
    "RecordClips",
    "Reward",
    "Study",
    "StudyError",
    "fitted",
    "predict",
]


@dataclass(frozen=True)
class Study:
    """A study, from Python. Each call reads it as it then is, so a kiosk may be running.

    Frames hold every row. `left_out` says why one is not fitted, and `fitted(frame)` drops those.
    """

    folder: Path

    @classmethod
    def open(cls, folder: str | Path) -> "Study":
        return cls(Folder.open(folder).folder)

    @classmethod
    def new(cls, folder: str | Path, preset: str = "default") -> "Study":
        return cls(Folder.create(folder, preset).folder)

    def participants(self) -> pd.DataFrame:
        return self._frame("participants")

    def ratings(self) -> pd.DataFrame:
        return self._frame("ratings")

    def comparisons(self) -> pd.DataFrame:
        """With each side's name and summed features, so that a model takes it as it is."""
        return StudyReader(Folder.open(self.folder)).frame()

    def events(self) -> pd.DataFrame:
        return self._frame("events")

    def clips(self) -> pd.DataFrame:
        return self._frame("clips")

    def responses(self) -> pd.DataFrame:
        """Every answer to an item, with when it was asked and what it was about."""
        return self._frame("responses")

    def outline(
        self, condition: str | None = None, language: str | None = None
    ) -> list[OutlineStep]:
        """The steps of a visit, in order."""
        return study_outline(Folder.open(self.folder), condition, language)

    def questionnaire(self, *, scored: bool = False) -> pd.DataFrame:
        """Participants × the scored items that were asked before the trials.

        Scoring turns the reversed items round.
        """
        with read_frames(Folder.open(self.folder)) as frames:
            return frames.questionnaire("score" if scored else "value")

    def add_clip(
        self,
        name: str,
        *,
        task: str,
        agent: str,
        frames: Iterable[ArrayLike] | None = None,
        fps: float = 20,
        observations: ArrayLike | Mapping[str, ArrayLike] | None = None,
        actions: ArrayLike | None = None,
        features: Mapping[str, ArrayLike] | None = None,
        reward: ArrayLike | None = None,
        terminated: bool = False,
        success: bool | None = None,
    ) -> Clip:
        """Add an episode. Row t of `observations` is the one in which action t was taken.

        `frames` are RGB bytes, one a step. With none, the clip is fitted, but never shown.
        """
        return add_episode(
            Folder.open(self.folder),
            name,
            task=task,
            agent=agent,
            frames=frames,
            fps=fps,
            observations=observations,
            actions=actions,
            features=features,
            reward=reward,
            terminated=terminated,
            success=success,
        )

    def add_video(self, video: str | Path, *, task: str, **details: Any) -> Clip:
        """What `atrium clips add` does. `details` are its options, such as `sound=True`."""
        reading = {
            key: details.pop(key)
            for key in ("columns", "labels", "encoding", "where") & details.keys()
        }
        return add_video(self.folder, video, task=task, options=TableOptions(**reading), **details)

    def record(
        self,
        environment: str,
        episodes: int = 10,
        *,
        policy: Callable[[Any], Any] | Policy | str | Path | None = None,
        agent: str | None = None,
        task: str | None = None,
        goal: str | None = None,
        seed: int = 0,
    ) -> list[Clip]:
        """What `atrium clips record` does. `policy` is a function, a `Policy` or its file."""
        if isinstance(policy, Policy | str | Path):
            policy = actor_in(environment, policy)
        agent, study = agent or ("policy" if policy else "random"), Folder.open(self.folder)
        return list(
            record(
                study,
                environment,
                episodes,
                policy=policy,
                agent=agent,
                task=task,
                goal=goal,
                seed=seed,
            )
        )

    def add_lerobot(self, folder: str | Path, **details: Any) -> list[Clip]:
        """What `atrium clips lerobot` does, with its `episodes`, `camera`, `task` and `agent`."""
        return list(add_lerobot(Folder.open(self.folder), Path(folder), **details))

    def relabel_clips(
        self, names: str | Iterable[str], *, task: str | None = None, agent: str | None = None
    ) -> str:
        """Give clips, by name, id or pattern, another task or agent, and say what was done."""
        return editing.relabel(Folder.open(self.folder), names, task=task, agent=agent)

    def remove_clips(self, names: str | Iterable[str]) -> str:
        """Stop showing clips, and say what was done. Their answers are kept."""
        return editing.remove(Folder.open(self.folder), names)

    def import_table(
        self,
        kind: str,
        file: str | Path,
        *,
        append: bool = False,
        replace: bool = False,
        replace_import: int | None = None,
        columns: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        encoding: str | None = None,
        where: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> Imported:
        """What `atrium import KIND` does. Raises `OverlapError` where that would stop to ask."""
        options = TableOptions(columns or {}, labels or {}, encoding, where or {})
        relation = Relation(append, replace, replace_import)
        folder = Folder.open(self.folder).folder
        return import_table(kind, file, folder, options, relation=relation, dry_run=dry_run)

    def imports(self) -> list[ImportSummary]:
        return list_imports(Folder.open(self.folder))

    def undo_import(self, number: int) -> Undone:
        return undo_import(Folder.open(self.folder), number)

    def merge(
        self,
        *others: "Study | str | Path",
        same_people: bool = False,
        different_people: bool = False,
        apply_deletions: bool = False,
        keep_answers: bool = False,
    ) -> Merged:
        """What `atrium merge` does. Raises `MergeQuestionError` where that would stop to ask."""
        namesakes = Namesakes.from_flags(same_people, different_people)
        deletions = Deletions.from_flags(apply_deletions, keep_answers)
        sources = [Folder.open(o.folder if isinstance(o, Study) else o) for o in others]
        return merge(Folder.open(self.folder), sources, namesakes=namesakes, deletions=deletions)

    def simulate(
        self,
        participants: int,
        *,
        seed: int = 0,
        traits_matter: bool = False,
        plant: tuple[str, float] | None = None,
        into: str | Path | None = None,
        teacher: TeacherChoice | None = None,
    ) -> None:
        """`plant` names an agent, task or condition, and its lead in rating points.

        With `into`, they answer in a new copy of the design there. A `teacher` is "reward", weights
        by feature, or a function from a clip's observations and actions to each step's reward.
        """
        study = Folder.open(self.folder)
        study = copy_design(study, Path(into)) if into else study
        planted = PlantedDifference(*plant) if plant else None
        list(simulate(study, participants, seed, traits_matter, planted=planted, teacher=teacher))

    def results(self, *, task: str | None = None, condition: str | None = None) -> dict[str, Any]:
        """What `atrium results --json` prints. Before the planned size, it is an early look."""
        folder = Folder.open(self.folder).folder
        return request_results(folder, Selection(task, condition)).as_json()

    def plan(
        self,
        difference: float,
        *,
        factor: str | None = None,
        clips: int | None = None,
        spreads: Mapping[str, float] | None = None,
    ) -> dict[str, Any]:
        """What `atrium plan --json` prints, for a difference in rating points."""
        question = PlanQuestion(difference, factor, clips, spreads or {})
        return Plan.of(Folder.open(self.folder), question).as_json()

    def fit_charm(
        self, *, task: str | None = None, condition: str | None = None, seed: int = 0
    ) -> Oracle:
        """The `adaptive` oracle, fitted on everything."""
        return charm.fit_oracle(self.folder, Selection(task, condition), seed)

    def evaluate_charm(
        self, *, task: str | None = None, condition: str | None = None, seed: int = 0
    ) -> dict[str, Any]:
        """What `atrium fit charm --json` prints."""
        analysis = charm.CharmAnalysis(self.folder, Selection(task, condition), seed)
        list(analysis.update())
        return analysis.summary()

    def fit_mobt(
        self,
        objectives: int | None = None,
        *,
        task: str | None = None,
        condition: str | None = None,
        seed: int = 0,
    ) -> Model:
        """With no `objectives`, the study's setting decides, or else held-out answers do."""
        folder = Folder.open(self.folder).folder
        return Summary.of(folder, Selection(task, condition), objectives, seed=seed).fitted.model

    def fit_reward(
        self,
        objectives: int | None = None,
        *,
        inputs: str | None = None,
        without: Iterable[str] = (),
        task: str | None = None,
        condition: str | None = None,
        seed: int = 0,
    ) -> Reward:
        """One reward from all the answers.

        `inputs` is "features", "motion", "steps" or "clips": by default the first that every
        answered clip has, though motion needs ratings. `without` names features to leave out.
        """
        return self._reward(objectives, inputs, without, Selection(task, condition), seed).reward

    def evaluate_reward(
        self,
        objectives: int | None = None,
        *,
        inputs: str | None = None,
        without: Iterable[str] = (),
        task: str | None = None,
        condition: str | None = None,
        seed: int = 0,
    ) -> dict[str, Any]:
        """What `atrium fit reward --json` prints."""
        return self._reward(objectives, inputs, without, Selection(task, condition), seed).as_json()

    def train(
        self,
        environment: str | Callable[[], gymnasium.Env],
        *,
        teacher: TeacherChoice = training.PEOPLE,
        labels: int = training.LABELS,
        steps: int = training.STEPS,
        seed: int = 0,
        objectives: int | None = None,
        goal: str | None = None,
        report: Callable[[Progress], None] = lambda _: None,
    ) -> Trained:
        """What `atrium train` does. With people as the teacher, it waits for a kiosk's answers."""
        request = training.TrainingRequest(
            environment, teacher, labels, steps, seed, objectives, goal
        )
        return train(Folder.open(self.folder), request, report)

    def export(self, folder: str | Path, *, publication: bool = False) -> None:
        exported = export_with_script(
            Folder.open(self.folder), Path(folder), publication=publication
        )
        for warning in exported.warnings:
            warnings.warn(warning, stacklevel=2)

    def report(self, file: str | Path) -> None:
        from app.report.writing import write_report  # Only this call needs Qt.

        list(write_report(self.folder, file))

    def _reward(
        self,
        objectives: int | None,
        inputs: str | None,
        without: Iterable[str],
        selection: Selection,
        seed: int,
    ) -> RewardSummary:
        folder, choice = Folder.open(self.folder).folder, InputChoice.of(inputs, without)
        return RewardSummary.of(folder, selection, objectives, inputs=choice, seed=seed)

    def _frame(self, name: str) -> pd.DataFrame:
        with read_frames(Folder.open(self.folder)) as frames:
            return getattr(frames, name)


def predict(
    model: Oracle | Model,
    source: Study | str | Path,
    *,
    personal: bool = False,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    encoding: str | None = None,
    where: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """What `atrium predict` prints, for a study or a table's file."""
    path = source.folder if isinstance(source, Study) else Path(source)
    options = TableOptions(columns or {}, labels or {}, encoding, where or {})
    if isinstance(model, Oracle):
        return charm.predict(model, path, options)
    return predictions.predict(model, path, options, personal=personal)
