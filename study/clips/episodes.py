"""Making a clip of an episode's arrays, with or without its frames."""

import filecmp
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

import av
import numpy as np
from numpy.typing import ArrayLike

from study.clips.clip import (
    DESCRIPTION_FILE,
    STEPS_FILE,
    VIDEO_FILE,
    Clip,
    clip_folders,
    read_clip,
    write_description,
)
from study.clips.steps import OBSERVATION, StepData
from study.clips.videos.decoding import playable_size
from study.clips.writing import checked_label, folder_name, new_clip_folder, write_video
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.records import StoredClip

MAX_FPS = 1000
_CONTENT = [DESCRIPTION_FILE, VIDEO_FILE, STEPS_FILE]


@dataclass(frozen=True)
class FrameStream:
    """Frames whose number is known beforehand, so that they need not all be in memory at once."""

    count: int
    frames: Iterator[ArrayLike]

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[ArrayLike]:
        return self.frames


def add_episode(
    study: Study,
    name: str,
    *,
    task: str,
    agent: str,
    frames: Iterable[ArrayLike] | None = None,
    fps: float = 20.0,
    observations: ArrayLike | Mapping[str, ArrayLike] | None = None,
    actions: ArrayLike | None = None,
    features: Mapping[str, ArrayLike] | None = None,
    reward: ArrayLike | None = None,
    terminated: bool | None = False,
    driver: str = "",
    success: bool | None = None,
) -> Clip:
    """Add one episode, all or nothing. Adding it again gives the clip that is there.

    Row t of `observations` is the one in which action t was taken. `frames` are RGB bytes,
    (height, width, 3), one a step; one more, at the start, is taken for the reset and left out.
    With no frames the clip is only in the store: it is fitted, and never shown.
    """
    name = checked_label(name, "name")
    if not 0 < fps <= MAX_FPS:
        raise StudyError(f"{name}: fps must be over 0 and at most {MAX_FPS}, not {fps}.")
    if features is not None and not isinstance(features, Mapping):
        raise StudyError(f"{name}: features must be a dict, of a name to a number for each step.")
    if np.asarray(terminated).ndim:
        raise StudyError(f"{name}: terminated is one bool, for the episode's last step.")
    if observations is not None and not isinstance(observations, Mapping):
        observations = {OBSERVATION: observations}
    try:
        data = StepData(
            features={key: np.asarray(values) for key, values in (features or {}).items()},
            reward=None if reward is None else np.asarray(reward),
            actions=None if actions is None else np.asarray(actions),
            observations={key: np.asarray(values) for key, values in (observations or {}).items()},
            terminated=None if terminated is None else bool(terminated),
        )
        steps = data.checked_length()
    except (StudyError, ValueError) as error:
        raise StudyError(f"{name}: {error}") from error
    task, agent = checked_label(task, "task"), checked_label(agent, "agent")
    success = None if success is None else bool(success)
    clip = Clip(name, task, agent, steps or 0, float(fps), driver, success)
    if frames is not None:
        return _add_filmed(study, clip, data, frames)
    if not steps:
        raise StudyError(f"{name}: needs frames, observations, actions, features or a reward.")
    return _add_unfilmed(study, clip, data)


def _add_unfilmed(study: Study, clip: Clip, data: StepData) -> Clip:
    described = [clip.name, clip.task, clip.agent, clip.fps, clip.driver, clip.success]
    packed = data.to_bytes()
    digest = hashlib.sha256(json.dumps(described).encode() + packed)
    clip = replace(clip, id=digest.hexdigest()[:32])
    if (study.clips_folder / folder_name(clip.name)).exists():
        raise _name_taken(clip)
    with study.open_store() as store, store.transaction():
        if store.keys(StoredClip, name=clip.name) - {clip.id}:
            raise _name_taken(clip)
        store.add_clip(clip, packed)
    return clip


def _add_filmed(study: Study, clip: Clip, data: StepData, frames: Iterable[ArrayLike]) -> Clip:
    folder = study.clips_folder / folder_name(clip.name)
    if clip.steps:
        known = frames if isinstance(frames, Sized) else list(frames)
        if (spare := len(known) - clip.steps) not in (0, 1):
            raise StudyError(
                f"{clip.name}: has {counted(len(known), 'frame')} for "
                f"{counted(clip.steps, 'step')}. Give a frame for each step."
            )
        frames = islice(known, spare, None)
    with suppress(FileExistsError), new_clip_folder(folder) as draft:
        steps = write_video(draft / VIDEO_FILE, video_frames(clip.name, frames), clip.fps)
        if not steps:
            raise StudyError(f"{clip.name}: has no frames. Pass frames=None for no video.")
        if data.arrays():
            (draft / STEPS_FILE).write_bytes(data.to_bytes())
        write_description(draft, replace(clip, steps=steps))
        added = replace(read_clip(draft), name=folder.name, folder=folder)
        if folder.exists():
            if read_clip(folder).id != added.id:
                raise _name_taken(clip)
            raise FileExistsError  # Discards the draft.
        files = [name for name in _CONTENT if (draft / name).exists()]
        for other in clip_folders(study.clips_folder):
            if filecmp.cmpfiles(draft, other, files, shallow=False)[0] == files:
                raise StudyError(f"{clip.name}: is the same episode as {other.name}.")
        with study.read_store() as store:
            if store.keys(StoredClip, name=added.name) - {added.id}:
                raise _name_taken(clip)
    return added


def video_frames(name: str, pictures: Iterable[ArrayLike]) -> Iterator[av.VideoFrame]:
    arrays = map(np.asarray, pictures)
    if (first := next(arrays, None)) is None:
        return
    for number, pixels in enumerate(chain([first], arrays)):
        is_rgb = pixels.dtype == np.uint8 and pixels.ndim == 3 and pixels.shape[2] == 3
        if not is_rgb or not pixels.size or pixels.shape != first.shape:
            raise StudyError(
                f"{name}: frame {number} is {pixels.dtype} of shape {pixels.shape}. Frames must "
                "be uint8, (height, width, 3), and all of one size."
            )
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
        yield frame.reformat(*playable_size(frame.width, frame.height), interpolation="AREA")


def _name_taken(clip: Clip) -> StudyError:
    return StudyError(f"{clip.name}: the study has another clip of that name. Choose a new one.")
