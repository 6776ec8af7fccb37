"""`atrium clips`: adding, listing, relabelling and removing a study's clips."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import AsJson, Columns, Encoding, Labels, StudyPath, Where, root
from study.errors import StudyError
from study.plurals import counted
from study.system.files import with_wildcards_expanded

clips = typer.Typer(name="clips", help="Add, change and make clips.", no_args_is_help=True)
root.add_typer(clips)

Names = Annotated[
    list[str], typer.Argument(metavar="CLIP...", help="Names, ids, or patterns such as 'run*'.")
]
Goal = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What people are told that the robot should do.")
]
_TASK_HELP = "Only clips of one task are compared."
_AGENT_HELP = "What clips are balanced over."


@clips.command()
def add(
    study: StudyPath,
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help="Video files.")],
    task: Annotated[str, typer.Option(help=_TASK_HELP)] = "own_task",
    goal: Goal = None,
    agent: Annotated[
        str | None, typer.Option(help=f"{_AGENT_HELP} [default: the file's name]")
    ] = None,
    sound: Annotated[bool, typer.Option("--sound", help="Keep the videos' sound.")] = False,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rewards and features, for one video.")
    ] = None,
    column: Columns = None,
    label: Labels = None,
    encoding: Encoding = None,
    where: Where = None,
    driver: Annotated[str, typer.Option(help="What moved the robot, in words.")] = "",
    success: Annotated[
        bool | None, typer.Option("--success/--failure", help="How it ends, if known.")
    ] = None,
) -> None:
    """Add your own videos to a study."""
    from study.clips.adding import add_video
    from study.tables.reading.options import TableOptions

    options = TableOptions.from_flags(column, label, encoding, where)
    if options and not table:
        raise StudyError("--column, --label, --encoding and --where say how to read a --table.")
    videos = with_wildcards_expanded(videos)
    if table and len(videos) > 1:
        raise StudyError(f"{table}: a table belongs to one video. Add the videos one at a time.")
    told: set[str] = set()

    def tell(note: str) -> None:
        if note not in told:
            told.add(note)
            print(note, file=sys.stderr)

    for video in videos:
        clip = add_video(
            study,
            video,
            task=task,
            goal=goal,
            agent=agent,
            table=table,
            options=options,
            sound=sound,
            driver=driver,
            success=success,
            on_note=tell,
        )
        print(
            f"{clip.folder}: {counted(clip.steps, 'step')} of {clip.task}, {clip.fps:g} a second."
        )


@clips.command()
def record(
    environment: Annotated[str, typer.Argument(metavar="ENV", help="Such as CartPole-v1.")],
    study: StudyPath,
    episodes: Annotated[int, typer.Option(min=1, max=100_000, help="How many.")] = 10,
    task: Annotated[str | None, typer.Option(help=f"{_TASK_HELP} [default: ENV]")] = None,
    goal: Goal = None,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Saved by `atrium train`.")
    ] = None,
    number: Annotated[int | None, typer.Option(help="Which, if FILE has several.")] = None,
    agent: Annotated[
        str | None, typer.Option(help=f"{_AGENT_HELP} [default: FILE's name, or random]")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first episode's.")] = 0,
) -> None:
    """Film a Gymnasium environment under a policy or random actions, making STUDY if need be."""
    from app.training.policy import actor_in
    from study.clips import recording
    from study.folder import Study

    actor = actor_in(environment, policy, number) if policy else None
    agent = agent or (policy.stem if policy else "random")
    with Study.open_or_create(study) as opened:
        for clip in recording.record(
            opened,
            environment,
            episodes,
            policy=actor,
            agent=agent,
            task=task,
            goal=goal,
            seed=seed,
        ):
            print(f"{clip.name}: {counted(clip.steps, 'step')}, {clip.seconds:.1f} s.")


@clips.command()
def lerobot(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="It holds meta/info.json.")],
    study: StudyPath,
    episodes: Annotated[
        str | None, typer.Option(metavar="NUMBERS", help="Such as 0-9,20. [default: all]")
    ] = None,
    camera: Annotated[str | None, typer.Option(help="Needed if there are several.")] = None,
    task: Annotated[
        str | None, typer.Option(help=f"{_TASK_HELP} [default: each episode's instruction]")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help=f"{_AGENT_HELP} [default: the folder's name]")
    ] = None,
) -> None:
    """Add the episodes of a LeRobot data set, making STUDY if need be."""
    from study.clips.lerobot import add_lerobot, episode_numbers
    from study.folder import Study

    numbers = None if episodes is None else episode_numbers(episodes)
    with Study.open_or_create(study) as opened:
        for clip in add_lerobot(
            opened, folder, camera=camera, episodes=numbers, task=task, agent=agent
        ):
            print(
                f"{clip.name}: {counted(clip.steps, 'step')} of {clip.task}, {clip.seconds:.1f} s."
            )


@clips.command("list")
def list_clips(study: StudyPath, as_json: AsJson = False) -> None:
    """List a study's clips. One that is not shown has no video, or was removed."""
    from app.analysis.findings import Table
    from app.cli import terminal
    from study.folder import Study

    rows = [
        {
            "name": clip.name,
            "task": clip.task,
            "agent": clip.agent,
            "seconds": round(clip.seconds, 2),
            "sound": clip.sound,
            "shown": clip.folder is not None,
            "id": clip.id,
        }
        for clip in sorted(Study.open(study).all_clips().values(), key=lambda clip: clip.name)
    ]
    if as_json:
        terminal.print_json({"clips": rows})
    elif rows:
        words = {"True": "yes", "False": "no"}
        cells = [
            [words[str(v)] if isinstance(v, bool) else str(v) for v in r.values()] for r in rows
        ]
        terminal.show([Table("clips", "Clips", "", list(rows[0]), cells)])
    else:
        print("The study has no clips.")


@clips.command()
def relabel(
    study: StudyPath,
    names: Names,
    task: Annotated[str | None, typer.Option(help="The new task.")] = None,
    agent: Annotated[str | None, typer.Option(help="The new agent.")] = None,
) -> None:
    """Give clips another task or agent. Their answers are kept, and follow."""
    from study.clips import editing
    from study.folder import Study

    print(editing.relabel(Study.open(study), names, task=task, agent=agent))


@clips.command()
def remove(study: StudyPath, names: Names) -> None:
    """Stop showing clips. They move to removed_clips/, and their answers are kept."""
    from study.clips import editing
    from study.folder import Study

    print(editing.remove(Study.open(study), names))
