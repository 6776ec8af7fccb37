"""Atrium from Python: open a study, get data frames, fit, predict and save.

Each call imports what it needs, so that a script which only wants a data frame starts quickly.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.training import request as training
from modeling.errors import ModelError
from study.errors import StudyError
from study.folder import Study as Folder
from study.frames import fitted, read_frames
from study.selection import Selection

if TYPE_CHECKING:
    import gymnasium
    import pandas as pd
    from numpy.typing import ArrayLike

    from app.analysis.findings import Progress
    from app.analysis.reward.summary import RewardSummary
    from app.simulation.teacher import TeacherChoice
    from app.training.policy import Policy
    from app.training.run import Trained
    from modeling.charm import Oracle
    from modeling.mobt import Model
    from modeling.reward import Reward
    from study.clips.clip import Clip
    from study.clips.recording import RecordClips as RecordClips
    from study.protocol.outline import OutlineStep
    from study.store.imports.history import ImportSummary, Undone
    from study.store.merge import Merged
    from study.store.merge import MergeQuestionError as MergeQuestionError
    from study.tables.importing.importing import Imported
    from study.tables.importing.storing.overlap import OverlapError as OverlapError

# `import *` loads all of these, so those that few scripts need are imported by name.
__all__ = ["Model", "ModelError", "Oracle", "Study", "StudyError", "fitted", "predict"]
_MODULES = {
    "MergeQuestionError": "study.store.merge",
    "Model": "modeling.mobt",
    "Oracle": "modeling.charm",
    "OverlapError": "study.tables.importing.storing.overlap",
    "Policy": "app.training.policy",
    "RecordClips": "study.clips.recording",
    "Reward": "modeling.reward",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


@dataclass(frozen=True)
class Study:
    """A study, from Python. Each call reads it as it then is, so a kiosk may be running.

    Frames hold every row. `left_out` says why one is not fitted, and `fitted(frame)` drops those.
    """

    folder: Path

    @classmethod
    def open(cls, folder: str | Path) -> Study:
        return cls(Folder.open(folder).folder)

    @classmethod
    def new(cls, folder: str | Path, preset: str = "default") -> Study:
        return cls(Folder.create(folder, preset).folder)

    def participants(self) -> pd.DataFrame:
        return self._frame("participants")

    def ratings(self) -> pd.DataFrame:
        return self._frame("ratings")

    def comparisons(self) -> pd.DataFrame:
        """With each side's name and summed features, so that a model takes it as it is."""
        from app.analysis.mobt.answers import StudyReader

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
        from study.protocol.outline import study_outline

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
        from study.clips.episodes import add_episode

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
        from study.clips.adding import add_video
        from study.tables.reading.options import TableOptions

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
        from app.training.policy import Policy, actor_in
        from study.clips.recording import record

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
        from study.clips.lerobot import add_lerobot

        return list(add_lerobot(Folder.open(self.folder), Path(folder), **details))

    def relabel_clips(
        self, names: str | Iterable[str], *, task: str | None = None, agent: str | None = None
    ) -> str:
        """Give clips, by name, id or pattern, another task or agent, and say what was done."""
        from study.clips import editing

        return editing.relabel(Folder.open(self.folder), names, task=task, agent=agent)

    def remove_clips(self, names: str | Iterable[str]) -> str:
        """Stop showing clips, and say what was done. Their answers are kept."""
        from study.clips import editing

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
        from study.tables.importing.importing import import_table
        from study.tables.importing.storing.overlap import Relation
        from study.tables.reading.options import TableOptions

        options = TableOptions(columns or {}, labels or {}, encoding, where or {})
        relation = Relation(append, replace, replace_import)
        folder = Folder.open(self.folder).folder
        return import_table(kind, file, folder, options, relation=relation, dry_run=dry_run)

    def imports(self) -> list[ImportSummary]:
        from study.store.imports.history import list_imports

        return list_imports(Folder.open(self.folder))

    def undo_import(self, number: int) -> Undone:
        from study.store.imports.history import undo_import

        return undo_import(Folder.open(self.folder), number)

    def merge(
        self,
        *others: Study | str | Path,
        same_people: bool = False,
        different_people: bool = False,
        apply_deletions: bool = False,
        keep_answers: bool = False,
    ) -> Merged:
        """What `atrium merge` does. Raises `MergeQuestionError` where that would stop to ask."""
        from study.store.merge import Deletions, Namesakes, merge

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
        from app.simulation import PlantedDifference, simulate
        from app.simulation.copies import copy_design

        study = Folder.open(self.folder)
        study = copy_design(study, Path(into)) if into else study
        planted = PlantedDifference(*plant) if plant else None
        list(simulate(study, participants, seed, traits_matter, planted=planted, teacher=teacher))

    def results(self, *, task: str | None = None, condition: str | None = None) -> dict[str, Any]:
        """What `atrium results --json` prints. Before the planned size, it is an early look."""
        from app.analysis.results import request_results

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
        from app.analysis.planning.plan import Plan
        from app.analysis.planning.question import PlanQuestion

        question = PlanQuestion(difference, factor, clips, spreads or {})
        return Plan.of(Folder.open(self.folder), question).as_json()

    def fit_charm(
        self, *, task: str | None = None, condition: str | None = None, seed: int = 0
    ) -> Oracle:
        """The `adaptive` oracle, fitted on everything."""
        from app.analysis import charm

        return charm.fit_oracle(self.folder, Selection(task, condition), seed)

    def evaluate_charm(
        self, *, task: str | None = None, condition: str | None = None, seed: int = 0
    ) -> dict[str, Any]:
        """What `atrium fit charm --json` prints."""
        from app.analysis.kept.analyses import KeptCharm

        analysis = KeptCharm(self.folder, Selection(task, condition), seed)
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
        from app.analysis.mobt.summary import Summary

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
        from app.training.run import train

        request = training.TrainingRequest(
            environment, teacher, labels, steps, seed, objectives, goal
        )
        return train(Folder.open(self.folder), request, report)

    def autostart(self, *, name: str = "", remove: bool = False) -> None:
        """Start this study's locked kiosk at each log-in, in place of any other's, or stop that."""
        from app.desktop import shortcuts

        if remove:
            shortcuts.remove_autostart(self.folder)
        else:
            shortcuts.set_autostart(self.folder, name)

    def export(self, folder: str | Path, *, publication: bool = False) -> None:
        from app.analysis.results.r_script import export_with_script

        exported = export_with_script(
            Folder.open(self.folder), Path(folder), publication=publication
        )
        for warning in exported.warnings:
            warnings.warn(warning, stacklevel=2)

    def report(self, file: str | Path) -> None:
        from app.report.writing import write_report

        list(write_report(self.folder, file))

    def _reward(
        self,
        objectives: int | None,
        inputs: str | None,
        without: Iterable[str],
        selection: Selection,
        seed: int,
    ) -> RewardSummary:
        from app.analysis.reward.choices import InputChoice
        from app.analysis.reward.summary import RewardSummary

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
    from app.analysis import charm
    from modeling.charm import Oracle
    from study.tables.reading.options import TableOptions

    path = source.folder if isinstance(source, Study) else Path(source)
    options = TableOptions(columns or {}, labels or {}, encoding, where or {})
    if isinstance(model, Oracle):
        return charm.predict(model, path, options)
    from app.analysis.reward import predictions

    return predictions.predict(model, path, options, personal=personal)
