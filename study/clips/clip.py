"""Clips on disk: a folder each, with `clip.toml`, `video.mp4` and any steps and sound."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path

from study.design.tomlfiles import read_toml
from study.errors import StudyError

DESCRIPTION_FILE = "clip.toml"
VIDEO_FILE = "video.mp4"
STEPS_FILE = "steps.npz"
SOUND_FILE = "sound.wav"
_STAGES = 10
# The `driver` of a clip that stands for an item of an imported table.
IMPORTED_ITEM = "not known: an imported item with no video"


@dataclass(frozen=True)
class Clip:
    """One rollout. Frame i of its video shows step i.

    `agent` is the short name that clips are balanced over, and `driver` says in words what moved
    the robot. `id` is a hash of the content, so an edited clip is a new clip. `folder` is None
    for a clip that is known only to the store, such as an imported item with no video.
    `sound` says that the folder holds a sound track, which starts with step 0.
    """

    name: str
    task: str
    agent: str
    steps: int
    fps: float = 20.0
    driver: str = ""
    success: bool | None = None
    id: str = ""
    folder: Path | None = None
    sound: bool = False

    @property
    def seconds(self) -> float:
        return self.steps / self.fps

    @property
    def video(self) -> Path | None:
        return self.folder / VIDEO_FILE if self.folder else None

    def read_step_bytes(self) -> bytes | None:
        """The packed per-step data (`StepData.from_bytes` opens it), if the folder has any."""
        if self.folder and (self.folder / STEPS_FILE).exists():
            return (self.folder / STEPS_FILE).read_bytes()
        return None

    @cached_property
    def terminated(self) -> bool:
        """Whether the last step ended the episode. It is pickled along, as `stages` is."""
        if not (packed := self.read_step_bytes()):
            return False
        from study.clips.steps import StepData

        try:
            return bool(StepData.from_bytes(packed, only=()).terminated)
        except StudyError:
            return False  # `playback.verify` names a damaged clip.

    @cached_property
    def stages(self) -> tuple[tuple[int, ...], ...] | None:
        """For each tenth of the task, the steps that begin with that much done.

        None unless the clip has a feature `progress` that adds up to a share of the task. It is
        pickled along with the clip, so that the kiosk's screens need not load numpy.
        """
        if not (packed := self.read_step_bytes()):
            return None
        from study.clips.steps import StepData

        try:
            gains = StepData.from_bytes(packed, "features/progress").features.get("progress")
        except StudyError:
            return None  # `playback.verify` names a damaged clip, and the kiosk refuses it.
        if gains is None or gains.shape != (self.steps,) or gains.dtype.kind not in "iuf":
            return None
        done = gains.cumsum(dtype=float) - gains
        if not (abs(done) < 1.01).all():
            return None
        stage = (done * _STAGES).clip(0, _STAGES - 1).astype(int)
        return tuple(tuple((stage == i).nonzero()[0].tolist()) for i in range(_STAGES))


@dataclass(frozen=True)
class Segment:
    """Steps `start` to `stop` (exclusive) of the clip whose id is `clip`."""

    clip: str
    start: int
    stop: int


_DESCRIBED = [field for field in fields(Clip) if field.name not in ("name", "id", "folder")]
_TOML_TYPES = {"steps": (int,), "fps": (int, float), "success": (bool,), "sound": (bool,)}


def _description(clip: Clip) -> dict[str, object]:
    """It is hashed into the id, so a silent clip's must never gain the key `sound`."""
    values = asdict(replace(clip, fps=float(clip.fps))) | {"sound": clip.sound or None}
    return {f.name: values[f.name] for f in _DESCRIBED if values[f.name] is not None}


def write_description(folder: Path, clip: Clip) -> None:
    """Write `clip.toml`. Call it last: a folder counts as a clip once it has that file."""
    import tomlkit  # Only writers need it, and the kiosk must start quickly.

    (folder / DESCRIPTION_FILE).write_text(tomlkit.dumps(_description(clip)), encoding="utf-8")


def read_clip(folder: Path) -> Clip:
    """Read a clip's folder and hash its content."""
    path = folder / DESCRIPTION_FILE
    description = read_toml(path)
    for key, value in description.items():
        if key not in {field.name for field in _DESCRIBED}:
            raise StudyError(f"{path}: unknown key {key!r}.")
        if type(value) not in _TOML_TYPES.get(key, (str,)):
            raise StudyError(f"{path}: {key} cannot be {value!r}.")
    if missing := sorted({"task", "agent", "steps"} - description.keys()):
        raise StudyError(f"{path}: {', '.join(missing)} must be given.")
    clip = Clip(name=folder.name, folder=folder, **description)
    if clip.steps < 1 or not 0 < clip.fps <= 1000:
        raise StudyError(f"{path}: steps and fps must be positive, and fps at most 1000.")
    digest = hashlib.sha256(json.dumps(_description(clip), sort_keys=True).encode())
    try:
        for name in (VIDEO_FILE, SOUND_FILE) if clip.sound else (VIDEO_FILE,):
            with (folder / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        digest.update(clip.read_step_bytes() or b"")
    except OSError as error:
        raise StudyError(f"{error.filename}: cannot be read: {error.strerror}.") from error
    return replace(clip, id=digest.hexdigest()[:32])


def clip_folders(parent: Path) -> list[Path]:
    return sorted(path.parent for path in parent.glob(f"*/{DESCRIPTION_FILE}"))


def read_clips(parent: Path) -> list[Clip]:
    """Every clip in a study's `clips/` folder, by name."""
    return [read_clip(folder) for folder in clip_folders(parent)]
