"""The commands of `atrium clips` that need the robot simulator."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.clips import clips
from app.cli.groups import AsJson
from app.robots import recipe
from study.errors import StudyError

if TYPE_CHECKING:
    from app.robots.task_folder import TaskFolder

_TASK_HELP = "nut_assembly, coffee_preparation, or a robosuite or mimicgen environment."
_SIZE = "{}x{}".format(*recipe.SIZE)
_MAX_SIDE = 4096

TaskName = Annotated[str, typer.Argument(metavar="TASK", help=_TASK_HELP)]
Destination = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="A study, or any folder to hold clips.")
]
Work = Annotated[Path, typer.Option(help="Where demonstrations, agents and rollouts are kept.")]
Jobs = Annotated[int, typer.Option(min=0, help="Processes to run at once; 0 is one a core.")]
Epochs = Annotated[
    tuple[int, int, int] | None,
    typer.Option(
        help="When to save the minimal, medium and well agents. "
        f"[default: {recipe.EPOCHS}; for coffee, {recipe.COFFEE_EPOCHS}]"
    ),
]
Seeds = Annotated[int, typer.Option(min=1, max=100_000, help="Unseen starts for each agent.")]
PerAgent = Annotated[int, typer.Option(min=0, max=1000, help="Clips of each agent.")]
PerStyle = Annotated[int, typer.Option(min=0, max=1000, help="Clips in each scripted style.")]
Size = Annotated[str, typer.Option(metavar="WIDTHxHEIGHT", help="The videos' size in pixels.")]
Replace = Annotated[bool, typer.Option("--replace", help="Replace other clips of the same names.")]


@clips.command()
def demonstrate(
    task: TaskName,
    count: Annotated[
        int | None,
        typer.Option(
            min=2,
            max=100_000,
            help=f"How many. [default: {recipe.DEMONSTRATIONS}, or all in the file]",
        ),
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A robomimic HDF5 file.")
    ] = None,
    work: Work = recipe.WORK_FOLDER,
    jobs: Jobs = 0,
) -> None:
    """Collect demonstrations, from the scripted demonstrator or from a file."""
    from app.cli.terminal import follow
    from app.robots import demonstrating

    task_folder = _task_folder(work, task, jobs)
    if source:
        follow(demonstrating.take_demonstrations(task_folder, source, count))
    else:
        follow(demonstrating.demonstrate(task_folder, count or recipe.DEMONSTRATIONS))
    kept = task_folder.demonstrations()
    successes = sum(bool(episode.success) for episode in kept)
    made = len(task_folder.demonstration_files())
    print(
        f"{task}: {successes} of {made} demonstrations succeeded. "
        f"Training will use {len(kept)}, of {sum(map(len, kept)) / len(kept):.0f} steps on average."
    )


@clips.command()
def train(task: TaskName, epochs: Epochs = None, work: Work = recipe.WORK_FOLDER) -> None:
    """Train BC-RNN on the demonstrations, and save three agents."""
    from app.cli.terminal import follow
    from app.robots import training

    task_folder = _task_folder(work, task)
    follow(training.train(task_folder, epochs or recipe.usual_epochs(task)))
    print(f"{task}: the agents are in {task_folder.agent_file('well').parent}.")


@clips.command()
def evaluate(
    task: TaskName,
    seeds: Seeds = recipe.EVALUATION_SEEDS,
    work: Work = recipe.WORK_FOLDER,
    jobs: Jobs = 0,
    as_json: AsJson = False,
) -> None:
    """Roll the three agents out from unseen starts, and say how they did."""
    from app.cli.terminal import follow, print_json, show
    from app.robots import evaluating

    task_folder = _task_folder(work, task, jobs)
    follow(evaluating.roll_out(task_folder, seeds))
    records = evaluating.records(task_folder, seeds)
    if as_json:
        print_json({"agents": [asdict(record) for record in records]})
    else:
        show([evaluating.table(records)])


@clips.command()
def render(
    task: TaskName,
    destination: Destination,
    per_agent: PerAgent = recipe.CLIPS_PER_AGENT,
    per_style: PerStyle = recipe.CLIPS_PER_STYLE,
    size: Size = _SIZE,
    replace: Replace = False,
    work: Work = recipe.WORK_FOLDER,
    jobs: Jobs = 0,
) -> None:
    """Score rollouts of the agents and of the scripted styles, and render them as clips."""
    from app.cli.terminal import follow
    from app.robots.publishing import publish

    folder, task_folder = _clips_folder(destination), _task_folder(work, task, jobs)
    follow(publish(task_folder, folder, per_agent, per_style, _pixels(size), replace))
    print(f"{task}: the clips are in {folder}.")


@clips.command()
def build(
    destination: Destination,
    tasks: Annotated[
        list[str] | None, typer.Option("--task", help="Repeat it for several. [default: both]")
    ] = None,
    demonstrations: Annotated[
        int, typer.Option(min=2, max=100_000, help="Attempts of the demonstrator at each task.")
    ] = recipe.DEMONSTRATIONS,
    epochs: Epochs = None,
    seeds: Seeds = recipe.EVALUATION_SEEDS,
    per_agent: PerAgent = recipe.CLIPS_PER_AGENT,
    per_style: PerStyle = recipe.CLIPS_PER_STYLE,
    size: Size = _SIZE,
    replace: Replace = False,
    work: Work = recipe.WORK_FOLDER,
    jobs: Jobs = 0,
) -> None:
    """Demonstrate, train, evaluate and render. The defaults make the bundled clips."""
    from app.robots.training import check_epochs

    if epochs:
        check_epochs(epochs)
    _pixels(size)
    _clips_folder(destination)
    for task in [_task_folder(work, name).task for name in tasks or recipe.TASKS]:
        demonstrate(task, demonstrations, None, work, jobs)
        train(task, epochs, work)
        evaluate(task, seeds, work, jobs)
        render(task, destination, per_agent, per_style, size, replace, work, jobs)


@clips.command()
def replay(
    source: Annotated[
        Path, typer.Argument(help="A study with imported CHARM data, or a robomimic HDF5 file.")
    ],
    destination: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="A study or any folder. [default: SOURCE]"),
    ] = None,
    only: Annotated[
        str, typer.Option(metavar="PATTERN", help="Rollouts by name, such as 'exp_01-*'.")
    ] = "*",
    agent: Annotated[str | None, typer.Option(help="For a file: the agent's name.")] = None,
    demonstrations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a file: what to fit the reward to.")
    ] = None,
    size: Size = _SIZE,
    replace: Replace = False,
    jobs: Jobs = 0,
) -> None:
    """Render recorded rollouts from their poses."""
    from app.cli.terminal import follow, show
    from app.robots.replaying import replay_file, replay_study
    from study.folder import Study

    if source.is_dir():
        if agent or demonstrations:
            raise StudyError("--agent and --demonstrations are for an HDF5 file, not a study.")
        folder = _clips_folder(destination or source)
        follow(replay_study(Study.open(source), folder, only, _pixels(size), jobs or -1, replace))
    elif not source.exists():
        raise StudyError(f"{source}: no such study or file.")
    elif destination is None:
        raise StudyError(f"{source}: name the study or folder that its clips should go to.")
    else:
        folder = _clips_folder(destination)
        settings = _pixels(size), jobs or -1, replace
        show(follow(replay_file(source, folder, only, *settings, agent, demonstrations)))
    print(f"The clips are in {folder}.")


def _task_folder(work: Path, task: str, jobs: int = 0) -> "TaskFolder":
    from app.robots.task_folder import TaskFolder
    from study.robots.tasks import find_task

    return TaskFolder(work, find_task(task).name, jobs or -1)


def _clips_folder(destination: Path) -> Path:
    from study.folder import Study

    if destination.is_file():
        raise StudyError(f"{destination}: is a file. Give a study or a folder.")
    study = Study(destination)
    return study.clips_folder if study.settings_file.exists() else destination


def _pixels(size: str) -> tuple[int, int]:
    given = re.fullmatch(r"(\d{1,5})[xX×](\d{1,5})", size)
    width, height = map(int, given.groups()) if given else (0, 0)
    if not all(16 <= side <= _MAX_SIDE and side % 2 == 0 for side in (width, height)):
        raise StudyError(f"--size takes two even numbers from 16 to {_MAX_SIDE}, such as {_SIZE}.")
    return width, height
