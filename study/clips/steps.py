"""What is known of each step of a clip."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from study.errors import StudyError

# The key in `StepData.observations` of an environment whose observation is one array.
OBSERVATION = "observation"
_TERMINATED = "terminated"


@dataclass(frozen=True)
class StepData:
    """What is known of a clip's steps: arrays whose first axis is the step. Any may be absent.

    features: name → (steps,). Summed over a segment, they are MOBT's φ.
    reward: (steps,). Summed over a window, it is CHARM's task statistic.
    actions: (steps, ...), in the environment's own type: integers (steps,) if they are discrete.
    observations: name → (steps, ...). Row t is the one in which action t was taken. A plain array
        is under `OBSERVATION`. The robot tasks have robosuite's names (`object`, `robot0_eef_pos`,
        `robot0_eef_quat`, `robot0_gripper_qpos`, `robot0_joint_pos`), plus `object_positions`
        (steps, objects, 3) of the things that the task moves, and `sparse_reward` (steps,).
    terminated: whether the last step ended the episode, as Gymnasium means it. False if the
        episode was only cut off, and None where that is not known.
    """

    features: Mapping[str, np.ndarray] = field(default_factory=dict)
    reward: np.ndarray | None = None
    actions: np.ndarray | None = None
    observations: Mapping[str, np.ndarray] = field(default_factory=dict)
    terminated: bool | None = None

    def arrays(self) -> dict[str, np.ndarray]:
        """Every array that has a row for each step, under the name that it has in `steps.npz`."""
        named = {
            "reward": self.reward,
            "actions": self.actions,
            **{f"features/{name}": values for name, values in self.features.items()},
            **{f"observations/{name}": values for name, values in self.observations.items()},
        }
        return {name: values for name, values in named.items() if values is not None}

    def checked_length(self) -> int | None:
        """The number of steps, or None with no arrays. Arrays that cannot be fitted are refused."""
        first, steps = "", None
        for name, values in self.arrays().items():
            if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
                raise StudyError(f"{name} holds something other than finite numbers.")
            is_scalar = name == "reward" or name.startswith("features/")
            if not values.ndim or not len(values) or (is_scalar and values.ndim > 1):
                part = "one number" if is_scalar else "a row"
                raise StudyError(f"{name} needs {part} for each step, not shape {values.shape}.")
            if steps is None:
                first, steps = name, len(values)
            elif len(values) != steps:
                raise StudyError(
                    f"{name} has {len(values):,} rows, but {first} has {steps:,}. Each needs a row "
                    "for each step; leave out the observation that follows the last action."
                )
        return steps

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        arrays: dict[str, Any] = self.arrays()
        if self.terminated is not None:
            arrays[_TERMINATED] = self.terminated
        np.savez_compressed(packed, allow_pickle=False, **arrays)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes, only: str | tuple[str, ...] = "") -> "StepData":
        """Unpack the arrays whose names start with `only`, such as "features"; by default all.

        `terminated` is always unpacked.
        """
        try:
            with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
                arrays = {name: archive[name] for name in archive if name.startswith(only)}
                terminated = bool(archive[_TERMINATED]) if _TERMINATED in archive else None
        except Exception as error:  # zipfile, zlib and numpy each fail in ways of their own.
            raise StudyError(f"the per-step data is damaged ({error}).") from error

        def under(prefix: str) -> dict[str, np.ndarray]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        reward, actions = arrays.get("reward"), arrays.get("actions")
        return cls(under("features/"), reward, actions, under("observations/"), terminated)


def segment_sums(values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """`values[start[i]:stop[i]].sum()` for each i. A single step keeps its exact value."""
    so_far = np.concatenate([[0.0], np.cumsum(values, dtype=float)])
    sums = so_far.take(stop, mode="clip") - so_far.take(start, mode="clip")
    single = (stop - start == 1) & (start < len(values))
    sums[single] = values[start[single]]
    return sums
