"""What is known of each step of a clip."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from study.errors import StudyError


@dataclass(frozen=True)
class StepData:
    """Arrays whose first axis is the step. Any part may be absent.

    features: name → (steps,). Summed over a segment, they are MOBT's φ.
    reward: (steps,). Summed over a window, it is CHARM's task statistic.
    actions: (steps, action size).
    observations: under robosuite's names (`object`, `robot0_eef_pos`, `robot0_eef_quat`,
        `robot0_gripper_qpos`, `robot0_joint_pos`), plus `object_positions` (steps, objects, 3) of
        the things that the task moves, and the simulator's `sparse_reward` (steps,).
    """

    features: Mapping[str, np.ndarray] = field(default_factory=dict)
    reward: np.ndarray | None = None
    actions: np.ndarray | None = None
    observations: Mapping[str, np.ndarray] = field(default_factory=dict)

    def arrays(self) -> dict[str, np.ndarray]:
        """Every array, under the name that it has in `steps.npz`."""
        named = {
            "reward": self.reward,
            "actions": self.actions,
            **{f"features/{name}": values for name, values in self.features.items()},
            **{f"observations/{name}": values for name, values in self.observations.items()},
        }
        return {name: values for name, values in named.items() if values is not None}

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        arrays: dict[str, Any] = self.arrays()
        np.savez_compressed(packed, allow_pickle=False, **arrays)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes, only: str | tuple[str, ...] = "") -> "StepData":
        """Unpack the arrays whose names start with `only`, such as "features"; by default all."""
        try:
            with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
                arrays = {name: archive[name] for name in archive if name.startswith(only)}
        except (
            Exception
        ) as error:  # zipfile, zlib and numpy each fail in several ways of their own.
            raise StudyError(f"the per-step data is damaged ({error}).") from error

        def under(prefix: str) -> dict[str, np.ndarray]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        return cls(
            under("features/"), arrays.get("reward"), arrays.get("actions"), under("observations/")
        )


def segment_sums(values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """`values[start[i]:stop[i]].sum()` for each i. A single step keeps its exact value."""
    so_far = np.concatenate([[0.0], np.cumsum(values, dtype=float)])
    sums = so_far.take(stop, mode="clip") - so_far.take(start, mode="clip")
    single = (stop - start == 1) & (start < len(values))
    sums[single] = values[start[single]]
    return sums
