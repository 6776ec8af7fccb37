"""A study, or a table of ratings, as the `Ratings` that CHARM's models take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from modeling.charm.oracle.scenes import Scene, Window, clock_measures
from modeling.charm.ratings import Question, Ratings
from modeling.errors import ModelError
from study.clips.steps import StepData
from study.design.questions import Item
from study.folder import Study
from study.frames import read_frames
from study.records import TrialStatus
from study.selection import EVERYTHING, Selection
from study.tables.importing.clip_matching import UNKNOWN
from study.tables.importing.ratings import read_ratings
from study.tables.reading.options import NO_OPTIONS, TableOptions

# Rows left out for these reasons were still watched, so they are history for the rows after them.
_WATCHED = ("short_window", TrialStatus.TIMED_OUT, TrialStatus.UNPROMPTED)


@dataclass
class SceneCache:
    """A cache that measures each window of a clip once, however many people or updates ask."""

    _scenes: dict[tuple[str, int, int], Scene] = field(default_factory=dict)

    def scenes(
        self, clip: str, windows: Iterable[tuple[int, int]], steps: Callable[[str], StepData]
    ) -> list[Scene]:
        windows = list(windows)
        if new := sorted({w for w in windows if (clip, *w) not in self._scenes}):
            data = steps(clip)
            rollout = Window(data.reward, data.actions, data.observations, data.features)
            ending_at = {0: Scene()}
            for start, stop in new:
                # The steps before it count even if nobody rated them, as windows of its length.
                at = start if start in ending_at else max(end for end in ending_at if end < start)
                try:
                    for end in range(at + stop - start, start + stop - start, stop - start):
                        end = min(end, start)
                        ending_at[end], at = ending_at[at].then(rollout.cut(at, end)), end
                    ending_at[stop] = ending_at[start].then(rollout.cut(start, stop))
                except ModelError as error:
                    raise ModelError(f"Clip {clip}, steps {start} to {stop}: {error}") from error
                self._scenes[clip, start, stop] = ending_at[stop]
        return [self._scenes[clip, *window] for window in windows]


def question_of(name: str, item: Item) -> Question:
    domain = item.domain or item.id  # An item of no scale stands alone.
    return Question(name, domain, f"{domain} {item.trait}".strip(), item.reversed, item.text)


def watched(rows: pd.DataFrame) -> pd.DataFrame:
    """Of rows like `Frames.ratings`, those that models see, under their own index."""
    return rows[rows["left_out"].isna() | rows["left_out"].isin(_WATCHED)]


@dataclass(frozen=True)
class StudyRatings:
    """A study's ratings at one moment. To be quick, their scenes hold little but the reward."""

    study: Study
    rows: pd.DataFrame
    ratings: Ratings
    simulated: bool

    @classmethod
    def of(cls, study: Study, selection: Selection = EVERYTHING) -> "StudyRatings":
        with read_frames(study, selection) as frames:
            rows = watched(frames.ratings)
            nameless = frames.clips["clip"][frames.clips["name"] == UNKNOWN]
            ratings = replace(
                _ratings(rows, rows["clip"].isin(nameless)),
                answers=frames.questionnaire(),
                questions=tuple(
                    question_of(name, item) for name, item in frames.background_items.items()
                ),
            )
            return cls(study, rows, ratings, frames.simulated)

    def with_scenes(self, scene_cache: SceneCache | None = None) -> Ratings:
        """The ratings, with all that the clips' steps show."""
        scene_cache, keys, known = (
            scene_cache or SceneCache(),
            ["clip", "start", "stop"],
            self.ratings.scenes,
        )
        windows = self.rows[keys].drop_duplicates().sort_values(keys)
        with read_frames(self.study) as frames:
            measures = [
                scene.measures
                for clip, own in windows.groupby("clip", sort=False)
                for scene in scene_cache.scenes(
                    str(clip), zip(own["start"], own["stop"], strict=True), frames.steps
                )
            ]
        at = pd.MultiIndex.from_frame(windows).get_indexer(
            pd.MultiIndex.from_frame(self.rows[keys])
        )
        measured = pd.DataFrame(measures, dtype="f").drop(columns=known.columns, errors="ignore")
        # A copy holds its columns in one block, which makes every later selection far quicker.
        measured = measured.copy().take(at).reset_index(drop=True)
        return replace(self.ratings, scenes=known.join(measured))


def table_ratings(
    path: Path, options: TableOptions = NO_OPTIONS, window_steps: int = 30
) -> tuple[pd.DataFrame, Ratings]:
    """A table's watched rows under their places in it, each person's together, and the ratings."""
    table = read_ratings(path, options)
    rows = watched(table).fillna({"task": UNKNOWN})
    numbered = (
        rows["position"].notna().all() and not rows.duplicated(["participant", "position"]).any()
    )
    order = rows["position"].to_numpy(dtype=int) if numbered else np.arange(len(rows))
    rows = rows.iloc[np.lexsort((order, pd.factorize(rows["participant"])[0]))]
    seen = rows.groupby(["participant", "task", "agent", "clip"], dropna=False).cumcount()
    rows = rows.assign(window=rows["window"].fillna(seen).astype(int))
    if rows["start"].isna().all():
        rows = rows.assign(start=0, stop=window_steps)
    rows.attrs = {**table.attrs, "rows": len(table)}
    return rows, _ratings(rows, rows["clip"].isna())


def _ratings(rows: pd.DataFrame, nameless: pd.Series) -> Ratings:
    """Where a table names no clip, nothing says that two people saw the same one."""
    clips = rows["clip"].astype(object)
    own = rows.loc[nameless, ["participant", "task", "agent"]].astype(object).fillna("")
    prompts = pd.DataFrame(
        {
            "participant": rows["participant"].astype(object),
            "task": rows["task"].astype(object),
            "clip": clips.mask(
                nameless, own["participant"] + "/" + own["task"] + "/" + own["agent"]
            ),
            "window": rows["window"].astype(int),
            "value": rows["value"].astype(float),
            "delay_s": rows["delay_s"].astype(float).where(rows["value"].notna()),
            "reward": rows["reward"].astype(float),
            "missed": rows["timed_out"].astype(bool),
            "counted": rows["full_window"].astype(bool),
        }
    ).reset_index(drop=True)
    steps = (rows["stop"] - rows["start"]).to_numpy(dtype=float)
    numbers, at = np.unique(prompts["window"], return_inverse=True)
    clock = pd.DataFrame(map(clock_measures, numbers)).take(at).reset_index(drop=True)
    return Ratings(prompts, clock.assign(reward=prompts["reward"] / steps))
