"""Making clips of the episodes in a LeRobot data set, of format v2.0, v2.1 or v3.0.

In v2 each episode has a Parquet file, and a video for each camera. In v3 episodes share files, and
`meta/episodes/` says which file holds each, and from what time.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np

from study.clips.clip import Clip
from study.clips.episodes import FrameStream, add_episode
from study.clips.goals import set_goal, task_goals
from study.clips.videos.decoding import TimedFrame, opened
from study.clips.writing import folder_name
from study.errors import StudyError
from study.folder import Study
from study.plurals import listing

INFO_FILE = "meta/info.json"
_VERSIONS = ("v2.0", "v2.1", "v3.0")
_PICTURES = ("video", "image")


def episode_numbers(text: str) -> list[int]:
    """Those in a list such as "0-9, 20"."""
    numbers: list[int] = []
    for part in text.split(","):
        ends = re.fullmatch(r"\s*(\d{1,6})\s*(?:[-–]\s*(\d{1,6})\s*)?", part)
        if not ends or not (span := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise StudyError(
                f"Episodes are given as numbers and ranges, like 0-9,20, not {text!r}."
            )
        numbers += span
    return list(dict.fromkeys(numbers))


@dataclass(frozen=True)
class LeRobotDataSet:
    """A data set's folder, its `info.json`, and each episode's row of metadata by its number."""

    folder: Path
    info: dict[str, Any]
    episodes: dict[int, dict[str, Any]]

    @classmethod
    def open(cls, folder: Path) -> "LeRobotDataSet":
        with _reading(folder):
            info = json.loads((folder / INFO_FILE).read_bytes())
            if (version := info["codebase_version"]) not in _VERSIONS:
                raise StudyError(f"{folder}: is of LeRobot's {version}, not {listing(_VERSIONS)}.")
            if version == "v3.0":
                files = sorted(folder.glob("meta/episodes/*/*.parquet"))
                tables = (_read(file, lambda name: not name.startswith("stats/")) for file in files)
                rows = [row for table in tables for row in table.to_pylist()]
            else:
                lines = (folder / "meta/episodes.jsonl").read_bytes().splitlines()
                rows = [json.loads(line) for line in lines if line.strip()]
            if not rows or not info["features"]:
                raise StudyError(f"{folder}: holds no episodes.")
            return cls(folder, info, {row["episode_index"]: row for row in rows})

    @property
    def cameras(self) -> list[str]:
        return [key for key, about in self.info["features"].items() if about["dtype"] in _PICTURES]

    def camera(self, name: str | None) -> str | None:
        """The camera with this key, or last part of a key. With no name, the only one, if any."""
        fitting = [key for key in self.cameras if name in (None, key, key.rpartition(".")[2])]
        if len(fitting) > 1 or (name and not fitting):
            raise StudyError(
                f"{self.folder}: its cameras are {listing(self.cameras) or 'none'}. "
                "Say which to show, with --camera NAME."
            )
        return fitting[0] if fitting else None

    def columns(self, episode: int) -> dict[str, np.ndarray]:
        """The episode's columns of numbers, each with a row a step."""
        numeric = [
            key
            for key, about in self.info["features"].items()
            if about["dtype"].startswith(("float", "int", "uint", "bool"))
        ]
        table = self._rows(episode, numeric)
        return {
            key: np.array(table[key].to_pylist(), self.info["features"][key]["dtype"])
            for key in table.column_names
        }

    def frames(self, episode: int, camera: str, times_s: np.ndarray) -> Iterator[np.ndarray]:
        """The camera's picture at each of the episode's times."""
        if self.info["features"][camera]["dtype"] == "image":
            for cell in self._rows(episode, [camera])[camera]:
                packed = cell["bytes"].as_py()
                codec = "png" if packed.startswith(b"\x89PNG") else "mjpeg"
                decoder: Any = av.CodecContext.create(codec, "r")
                yield decoder.decode(av.Packet(packed))[0].to_ndarray(format="rgb24")
            return
        path = self._file("video_path", episode, f"videos/{camera}", video_key=camera)
        due_s = times_s + self.episodes[episode].get(f"videos/{camera}/from_timestamp", 0.0)
        slack_s = 0.5 / self.info["fps"]
        with opened(path) as (container, stream):
            container.seek(int(max(due_s[0] - slack_s, 0) * av.time_base))
            decoded = container.decode(stream)
            for time_s in due_s:
                frame = next((f for f in decoded if (f.time or 0) >= time_s - slack_s), None)
                if frame is None or (frame.time or 0) > time_s + slack_s:
                    raise StudyError(f"{path}: has no frame at {time_s:.2f} s.")
                yield TimedFrame(frame, time_s, time_s, 1).upright().to_ndarray()

    def _rows(self, episode: int, keys: Collection[str]) -> Any:
        wanted = {*keys, "episode_index", "frame_index"}
        path = self._file("data_path", episode, "data")
        table = _read(path, wanted.__contains__, [("episode_index", "=", episode)])
        if len(table) != (length := self.episodes[episode]["length"]):
            raise StudyError(f"{path}: has {len(table):,} of episode {episode}'s {length:,} rows.")
        return table.sort_by("frame_index")

    def _file(self, template: str, episode: int, prefix: str, **more: str) -> Path:
        row = self.episodes[episode]
        name = self.info[template].format(
            episode_index=episode,
            episode_chunk=episode // self.info["chunks_size"],
            chunk_index=row.get(f"{prefix}/chunk_index"),
            file_index=row.get(f"{prefix}/file_index"),
            **more,
        )
        if Path(name).anchor or ".." in Path(name).parts:
            raise StudyError(f"{self.folder / INFO_FILE}: {template} leads out of the data set.")
        return self.folder / name


def add_lerobot(
    study: Study,
    folder: Path,
    *,
    camera: str | None = None,
    episodes: Collection[int] | None = None,
    task: str | None = None,
    agent: str | None = None,
) -> Iterator[Clip]:
    """Add the episodes with these numbers, or all, one at a time.

    With no `task`, an episode's own instruction names its task, and becomes that task's goal. The
    agent is the folder's name unless given. A data set with no camera gives clips with no video.
    """
    data_set, stem = LeRobotDataSet.open(folder), folder.resolve().name
    numbers = list(data_set.episodes if episodes is None else episodes)
    if absent := [number for number in numbers if number not in data_set.episodes]:
        first, last = min(data_set.episodes), max(data_set.episodes)
        raise StudyError(f"{folder}: has no episode {absent[0]}, only {first} to {last}.")
    with _reading(folder):
        camera = data_set.camera(camera)
    for number in numbers:
        with _reading(folder):
            columns = data_set.columns(number)
            instruction = " ".join(" ".join(data_set.episodes[number]["tasks"]).split())
            times_s, reward = columns["timestamp"].ravel(), columns.get("next.reward")
            successes = columns.get("next.success")
            pictures = data_set.frames(number, camera, times_s) if camera else None
            clip = add_episode(
                study,
                f"{folder_name(stem)[:50]}-{number}",
                task=task or instruction.rstrip(".") or stem,
                agent=agent or stem,
                frames=FrameStream(len(times_s), pictures) if pictures else None,
                fps=data_set.info["fps"],
                observations={
                    key.removeprefix("observation."): values
                    for key, values in columns.items()
                    if key.startswith("observation.")
                },
                actions=columns.get("action"),
                reward=None if reward is None else reward.ravel(),
                terminated=_terminated(columns),
                success=None if successes is None else bool(successes.any()),
            )
        if instruction and "{" not in instruction and clip.task not in task_goals(study):
            set_goal(study, clip.task, instruction)
        yield clip


def _terminated(columns: dict[str, np.ndarray]) -> bool | None:
    """`next.done` alone says nothing: it also marks an episode that was only cut off."""
    if "next.done" not in columns or "next.truncated" not in columns:
        return None
    return bool(columns["next.done"][-1].all() and not columns["next.truncated"][-1].any())


def _read(path: Path, wanted: Callable[[str], bool], filters: Any = None) -> Any:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise StudyError(
            "Reading LeRobot's files needs pyarrow. In Atrium's folder, run "
            "`./run install lerobot`, or install '.[lerobot]' with pip."
        ) from error
    if not path.is_file():
        raise StudyError(f"{path}: no such file. Was the whole data set downloaded?")
    names = list(filter(wanted, parquet.read_schema(path).names))
    return parquet.read_table(path, columns=names, filters=filters)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (AttributeError, FileNotFoundError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise StudyError(f"{folder}: not a whole LeRobot data set: {cause}") from error
