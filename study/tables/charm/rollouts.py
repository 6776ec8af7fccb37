"""One rollout's folder: `data/exp_NN/TASK/agent_NAME/`, with three JSON files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import from_json

from study.clips.observations import OBJECT_LAYOUTS, OBSERVED
from study.clips.steps import StepData
from study.errors import StudyError

ANSWERS_FILE, STEPS_FILE, OBSERVATIONS_FILE = "hf.json", "env_stat.json", "low_dimension_obs.json"
MAX_FILE_BYTES = 100 * 2**20
_LATEST_STAMP = 2**33


class Header(BaseModel):
    """The header of a logged message. `seq` counts windows, not steps."""

    seq: int
    stamp: Annotated[float, Field(gt=0, lt=_LATEST_STAMP)]


class Answer(BaseModel):
    """A rating, as the published data logs it."""

    header: Header
    value: Literal[-2, -1, 0, 1, 2]
    delay: Annotated[float, Field(ge=0, allow_inf_nan=False)]


_ANSWERS = TypeAdapter(list[Answer])


@dataclass(frozen=True)
class Rollout:
    """A rollout in the published data.

    `windows` gives each `seq` its first step and the one after its last; `stamps` is (steps,).

    `answers` is by `seq`. If it is empty, nothing is known of how the windows were rated.
    """

    folder: Path
    steps: StepData
    stamps: np.ndarray
    windows: dict[int, tuple[int, int]]
    answers: dict[int, Answer]

    @property
    def task(self) -> str:
        return task_name(self.folder)

    @property
    def succeeded(self) -> bool:
        return bool(self.steps.observations["sparse_reward"].max() >= 1)


def task_name(folder: Path) -> str:
    """Without mimicgen's mark of its default starting poses."""
    return folder.parent.name.lower().removesuffix("_d0")


def read_rollout(folder: Path) -> Rollout | None:
    """None if nothing was recorded."""
    with _rows(folder / ANSWERS_FILE) as rows:
        answers = _ANSWERS.validate_python(rows)
    with _rows(folder / STEPS_FILE) as rows:
        headers = [row["header"] for row in rows]
        seq, stamps = _numbers(headers, "seq", 1), _numbers(headers, "stamp", 1)
        actions, sparse_reward = _numbers(rows, "action", 2), _numbers(rows, "reward", 1)
        if (np.diff(seq) < 0).any() or (seq % 1).any() or (seq < 0).any():
            raise ValueError("its windows are out of order")
        if ((stamps <= 0) | (stamps >= _LATEST_STAMP)).any():
            raise ValueError("a stamp is not a time")
    with _rows(folder / OBSERVATIONS_FILE) as rows:
        if len(rows) != len(seq):
            raise ValueError(f"it has {len(rows)} steps, and {STEPS_FILE} has {len(seq)}")
        observations = {key: _numbers(rows, key, 2, size) for key, size in OBSERVED.items()}
    numbers, starts, sizes = np.unique(seq.astype(int), return_index=True, return_counts=True)
    windows = {
        int(n): (int(a), int(a + size)) for n, a, size in zip(numbers, starts, sizes, strict=True)
    }
    by_window = {answer.header.seq: answer for answer in answers}
    if len(by_window) < len(answers):
        raise StudyError(f"{folder / ANSWERS_FILE}: damaged: it rates one window twice.")
    if strays := by_window.keys() - windows.keys():
        raise StudyError(
            f"{folder / ANSWERS_FILE}: rates window {min(strays)}, which {STEPS_FILE} lacks."
        )
    if not windows:
        return None
    observations["sparse_reward"] = sparse_reward
    things = OBJECT_LAYOUTS.get(task_name(folder))
    if things and things.size == observations["object"].shape[1]:
        observations["object_positions"] = things.positions(observations["object"])
    steps = StepData(
        actions=actions.astype("f"),
        observations={k: v.astype("f") for k, v in observations.items()},
    )
    return Rollout(folder, steps, stamps, windows, by_window)


@contextmanager
def _rows(path: Path) -> Iterator[list[Any]]:
    """A file's rows. Whatever is found wrong with them in the block is reported under its name."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise StudyError(f"{path}: is over {MAX_FILE_BYTES // 2**20} MiB, too large to read.")
        rows = from_json(path.read_bytes() or b"[]")
        if not isinstance(rows, list):
            raise ValueError("it does not hold a list")
        yield rows
    except OSError as error:
        raise StudyError(f"{path}: cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        row, *keys = first["loc"]
        where = ", ".join([f"answer {int(row) + 1}", *map(str, keys)])
        raise StudyError(f"{path}: damaged: {where}: {first['msg']}.") from error
    except KeyError as error:
        raise StudyError(f"{path}: damaged: a row has no {error}.") from error
    except (OverflowError, TypeError, ValueError) as error:
        raise StudyError(f"{path}: damaged: {error}.") from error


def _numbers(rows: list[Any], key: str, axes: int, size: int | None = None) -> np.ndarray:
    try:
        values = np.array([row[key] for row in rows], dtype=float)
    except ValueError as error:
        raise ValueError(f"{key} is not the same count of numbers in every row") from error
    if rows and (values.ndim != axes or not values.size or size not in (None, values.shape[-1])):
        raise ValueError(f"{key} has the wrong size")
    if not (np.abs(values) < np.finfo("f").max).all():
        raise ValueError(f"{key} holds something that is not a finite number")
    return values
