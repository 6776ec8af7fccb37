"""One run of a task, and the file that keeps it between the steps of the pipeline."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from study.clips.steps import StepData
from study.errors import StudyError
from study.robots.poses import Observation
from study.system.files import move


@dataclass(frozen=True)
class Episode:
    """One run of a task in the simulator.

    Row i of each array is step i: what was seen, MuJoCo's `qpos`, and the action then taken.

    `observations` holds those in `OBSERVED`, and `sparse_reward`. The scene is the task's own, as
    reset with `seed`, unless `model_xml` gives another.
    """

    observations: Mapping[str, np.ndarray]
    actions: np.ndarray
    qpos: np.ndarray
    success: bool | None
    driver: str
    seed: int = 0
    model_xml: str = ""

    def __len__(self) -> int:
        return len(self.qpos)

    def __iter__(self) -> Iterator[Observation]:
        for step in range(len(self)):
            yield {name: values[step] for name, values in self.observations.items()}

    def write(self, path: Path) -> None:
        """Write the file whole or not at all, so that an interrupted run can be resumed."""
        details = {name: getattr(self, name) for name in ("success", "driver", "seed", "model_xml")}
        extras = {"qpos": self.qpos, "details": np.array(json.dumps(details).encode())}
        packed = StepData(actions=self.actions, observations={**self.observations, **extras})
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(packed.to_bytes())
        move(partial, path)

    @classmethod
    def read(cls, path: Path) -> "Episode":
        try:
            packed = StepData.from_bytes(path.read_bytes())
            observations = dict(packed.observations)
            qpos, details = observations.pop("qpos"), observations.pop("details")
            return cls(observations, np.asarray(packed.actions), qpos, **json.loads(details.item()))
        except (StudyError, KeyError) as error:
            raise StudyError(f"{path}: damaged. Delete it, and it will be made again.") from error
