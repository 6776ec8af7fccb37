"""A table of the rewards and features that go with a video."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from study.clips.steps import StepData
from study.errors import StudyError
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table

_COUNTERS = ("step", "frame", "timestep", "index", "steps", "frame_index", "frame_number")
_TIMES = ("time_s", "time", "seconds", "time_sec", "time_seconds", "timestamp", "t")
_TIMES_MS = ("time_ms", "t_ms", "ms", "milliseconds", "timestamp_ms")
# How far a timed table may end from its video's end, beyond the gap between two of its rows.
_SLACK_S = 0.25


@dataclass(frozen=True)
class StepTable:
    """`columns` are `reward` and the features. `times_s` counts from the video's start."""

    path: Path
    columns: dict[str, np.ndarray]
    times_s: np.ndarray | None
    notes: list[str]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def require_span(self, video: Path, span_s: float) -> None:
        """Any times must take as long, from first row to last, as the frames that they go with."""
        if self.times_s is not None and abs((own_s := np.ptp(self.times_s)) - span_s) > _SLACK_S:
            raise StudyError(
                f"{self.path}: its times span {own_s:g} s, but the frames of {video.name} span "
                f"{span_s:g} s. If each row is a frame even so, remove the column of times."
            )

    def by_frame(self) -> StepData:
        return _step_data(self.columns)

    def by_time(self, video: Path, steps: int, fps: float) -> StepData:
        """Each row is shared among the steps that pass before the next row, so sums are kept."""
        assert self.times_s is not None
        gap_s = float(np.median(np.diff(self.times_s)))
        first_s, last_s, length_s = self.times_s[0], self.times_s[-1] + gap_s, steps / fps
        if max(abs(first_s), abs(last_s - length_s)) > gap_s + _SLACK_S:
            raise StudyError(
                f"{self.path}: runs from {first_s:g} s to {last_s:g} s, but {video.name} runs "
                f"from 0 s to {length_s:g} s."
            )
        row_edges = np.append(self.times_s, last_s)
        step_edges = np.concatenate([[-np.inf], np.arange(1, steps) / fps, [np.inf]])
        return _step_data(
            {
                name: np.diff(np.interp(step_edges, row_edges, np.append(0, values.cumsum())))
                for name, values in self.columns.items()
            }
        )


def read_step_table(path: Path) -> StepTable:
    """Any column of numbers but a step counter, a time and `reward` is a feature."""
    table = read_table(path, "|".join(("rewards?", *_COUNTERS, *_TIMES, *_TIMES_MS)))
    counters = [name for name in _COUNTERS if name in table]
    clock, reward = table.find(*_TIMES) or table.find(*_TIMES_MS), table.find("reward", "rewards")
    for counter in counters:
        numbers = table.whole_numbers(counter, required=True).astype(int)
        expected = np.arange(len(table)) + (numbers.iloc[:1].sum() == 1)
        table.refuse(numbers != expected, counter, "is out of turn: count by ones, from 0 or 1")
    wordy = [
        key
        for key in table.headings
        if key not in (reward, clock) and not table.text(key).dropna().str.match(r"\W*\d").any()
    ]
    notes = [f"{path}: left out {table.headings[key]!r}, which has no numbers." for key in wordy]
    columns = {
        "reward" if key == reward else key: table.numbers(key, required=True).to_numpy()
        for key in table.headings
        if key not in (clock, *_TIMES_MS, *counters, *wordy)
    }
    if not columns or not len(table):
        raise StudyError(f"{path}: has no rewards and no features.")
    return StepTable(path, columns, _times(table, clock), table.notes + notes)


def _times(table: Table, clock: str | None) -> np.ndarray | None:
    if clock is None or len(table) < 2:
        return None
    times = table.numbers(clock, required=True)
    table.refuse(times.diff() <= 0, clock, "is not later than the row above")
    return times.to_numpy() / (1000 if clock in _TIMES_MS else 1)


def _step_data(columns: dict[str, np.ndarray]) -> StepData:
    features = {name: values for name, values in columns.items() if name != "reward"}
    return StepData(features=features, reward=columns.get("reward"))
