"""The window's long tasks about clips. Each returns the sentences that report its result."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.analysis.findings import Progress
from study.clips.clip import Clip
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.tables.reading.options import NO_OPTIONS, TableOptions

Steps = Generator[Progress, None, str]


@dataclass(frozen=True)
class VideoDetails:
    """What a researcher says of the videos that they add."""

    task: str
    agent: str
    goal: str | None = None
    sound: bool = False
    table: Path | None = None
    options: TableOptions = NO_OPTIONS


def add_videos(folder: Path, videos: Sequence[Path], details: VideoDetails) -> Steps:
    from study.clips.adding import add_video

    notes: list[str] = []
    for done, video in enumerate(videos):
        yield Progress(done / len(videos), video.name)
        try:
            add_video(folder, video, **vars(details), on_note=notes.append)
        except StudyError as error:
            kept = f" The {done} before it were added." if done else ""
            raise StudyError(f"{error}{kept}") from error
    what = videos[0].name if len(videos) == 1 else f"{len(videos)} videos"
    return "\n".join([f"Added {what}.", *dict.fromkeys(notes)])


def column_roles(table: Path, options: TableOptions) -> tuple[dict[str, str], str]:
    """What each column of a video's table would become, in words, and why it is refused, if so."""
    from study.clips.videos.step_tables import preview_roles

    roles, problem = preview_roles(table, options)
    return {heading: str(role) for heading, role in roles.items()}, problem


def record(
    folder: Path,
    environment: str,
    episodes: int,
    goal: str | None,
    policy: Path | None,
    number: int | None,
) -> Steps:
    from app.training.policy import actor_in
    from study.clips.recording import record

    actor = actor_in(environment, policy, number) if policy else None
    agent = policy.stem if policy else "random"
    clips = record(Study.open(folder), environment, episodes, policy=actor, agent=agent, goal=goal)
    return (yield from _adding(clips, episodes))


def add_lerobot(folder: Path, data_set: Path, camera: str | None, episodes: str) -> Steps:
    from study.clips import lerobot

    numbers = lerobot.episode_numbers(episodes) if episodes else None
    total = len(numbers or lerobot.LeRobotDataSet.open(data_set).episodes)
    clips = lerobot.add_lerobot(Study.open(folder), data_set, camera=camera, episodes=numbers)
    return (yield from _adding(clips, total))


def lerobot_cameras(_study: Path, data_set: Path) -> list[str]:
    from study.clips.lerobot import LeRobotDataSet

    return LeRobotDataSet.open(data_set).cameras


def _adding(clips: Iterable[Clip], total: int) -> Steps:
    for done, clip in enumerate(clips, 1):
        yield Progress(done / total, clip.name)
    return f"Added {counted(total, 'clip')}."


def relabel(folder: Path, clips: Sequence[str], task: str | None, agent: str | None) -> str:
    from study.clips.editing import relabel

    return relabel(Study.open(folder), clips, task=task, agent=agent)


def remove(folder: Path, clips: Sequence[str]) -> str:
    from study.clips.editing import remove

    return remove(Study.open(folder), clips)
