"""Matching a table's rows to a video's frames."""

from dataclasses import dataclass

import numpy as np

from study.clips.steps import StepData
from study.clips.videos.step_tables import StepTable
from study.errors import StudyError
from study.plurals import counted

STEPS_PER_SECOND = 20.0
MAX_FPS = 240
# How far a timed table may end from its video's end, beyond the gap between two of its rows.
_SLACK_S = 0.25
_RESET = "The video has a frame more than the table has rows: its first, the reset, is left out."


@dataclass(frozen=True)
class Alignment:
    """How a video and its table become steps, which begin `start_s` into the video.

    With `steps_per_frame`, each row is a step. Otherwise the video is sampled `fps` times a
    second, and row i lasts from `row_edges_s[i]` to `row_edges_s[i + 1]`.
    """

    fps: float = STEPS_PER_SECOND
    steps_per_frame: np.ndarray | None = None
    row_edges_s: np.ndarray | None = None
    start_s: float = 0.0
    note: str = ""

    def step_data(self, table: StepTable, steps: int) -> StepData:
        """A row that spans several steps is shared among them, so sums are kept."""
        columns = dict(table.columns)
        if self.row_edges_s is not None:
            step_edges = np.concatenate([[-np.inf], np.arange(1, steps) / self.fps, [np.inf]])
            for name, values in table.columns.items():
                so_far = np.interp(step_edges, self.row_edges_s, np.append(0, values.cumsum()))
                columns[name] = np.diff(so_far)
        reward = columns.pop("reward", None)
        return StepData(features=columns, reward=reward, terminated=table.terminated)


def align(table: StepTable, video: str, frame_edges_s: np.ndarray) -> Alignment:
    """Frame i of the video of that name is shown from `frame_edges_s[i]` to the next.

    Rows are matched to frames if they are as many, or one fewer; failing that, by their times.
    """
    frames, length_s = len(frame_edges_s) - 1, frame_edges_s[-1]
    for holds in (np.ones(frames, int), _merged_frames(frame_edges_s)):
        if holds is None or (spare := holds.sum() - len(table)) not in (0, 1):
            continue
        edges_s = np.interp(np.arange(holds.sum() + 1), np.append(0, holds.cumsum()), frame_edges_s)
        span_s = edges_s[-2] - edges_s[spare]
        if table.times_s is None or abs(np.ptp(table.times_s) - span_s) <= _SLACK_S:
            return _by_frame(video, holds, edges_s, spare)
        if len(table) == frames:
            raise StudyError(
                f"{table.path}: its times span {np.ptp(table.times_s):g} s, but the frames of "
                f"{video} span {span_s:g} s. If each row is a frame even so, remove the column "
                "of times, or leave it out with --column time_s=."
            )
    if table.times_s is None:
        raise StudyError(
            f"{table.path}: has {counted(len(table), 'row')}, but {video} has "
            f"{counted(frames, 'frame')}. Give a row for each frame, or a column `time_s` of "
            "seconds into the video."
        )
    return _by_time(table, table.times_s, video, length_s)


def _merged_frames(edges_s: np.ndarray) -> np.ndarray | None:
    """How many equal frames each stands for, where an encoder has merged them, as GIFs' do."""
    lengths_s = np.diff(edges_s)
    if lengths_s.min() <= 0:
        return None
    holds = lengths_s / np.median(lengths_s[lengths_s < 1.25 * lengths_s.min()])
    is_whole = (abs(holds - holds.round()) < 0.25).all()
    return holds.round().astype(int) if is_whole and holds.sum() < MAX_FPS * edges_s[-1] else None


def _by_frame(video: str, holds: np.ndarray, edges_s: np.ndarray, spare: int) -> Alignment:
    note, ticks = _RESET if spare else "", len(edges_s) - 1
    fps = round(ticks / edges_s[-1], 2)
    if not 0 < fps <= MAX_FPS:
        raise StudyError(f"{video}: has {fps:g} frames a second. The most is {MAX_FPS}.")
    if abs(edges_s - np.linspace(0, edges_s[-1], ticks + 1)).max() > 0.5 / STEPS_PER_SECOND:
        note = "The frame rate varies, so each row is shared among the steps that its frame spans."
        return Alignment(row_edges_s=edges_s[spare:], note=note)
    holds[0] -= spare
    return Alignment(fps, holds, start_s=edges_s[spare], note=note)


def _by_time(table: StepTable, times_s: np.ndarray, video: str, length_s: float) -> Alignment:
    gap_s = float(np.median(np.diff(times_s)))
    edges_s, note = np.append(times_s, times_s[-1] + gap_s), ""
    if abs(edges_s[0]) > gap_s + _SLACK_S:
        edges_s, note = edges_s - edges_s[0], f"The time {times_s[0]:g} s is the video's start."
    if abs(edges_s[-1] - length_s) > gap_s + _SLACK_S:
        raise StudyError(
            f"{table.path}: runs from {times_s[0]:g} s to {times_s[-1] + gap_s:g} s, but {video} "
            f"runs from 0 s to {length_s:g} s."
        )
    return Alignment(row_edges_s=edges_s, note=note)
