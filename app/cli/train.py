"""`atrium train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import AsJson, SaveTo, StudyPath, root
from app.training.request import LABELS, PEOPLE, PRESET, STEPS, TrainingRequest
from study.system.processes import lower_priority


@root.command()
def train(
    environment: Annotated[str, typer.Argument(metavar="ENV", help="Such as Pendulum-v1.")],
    study: StudyPath,
    teacher: Annotated[
        str,
        typer.Option(
            metavar="people|simulated",
            help="The kiosk's visitors, or a simulated one who follows ENV's own reward or a "
            "module:function.",
        ),
    ] = PEOPLE,
    labels: Annotated[int, typer.Option(metavar="N", help="Answers, in all.")] = LABELS,
    steps: Annotated[int, typer.Option(metavar="N", help="Steps, for each policy.")] = STEPS,
    objectives: Annotated[
        int | None,
        typer.Option(metavar="D", help="With several, train policies along the Pareto front."),
    ] = None,
    goal: Annotated[
        str | None, typer.Option(help="A sentence that tells people what the robot should do.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Fixes the run.")] = 0,
    save: SaveTo = None,
    as_json: AsJson = False,
) -> None:
    """Train a policy on answers as they come, making STUDY if need be.

    The same command carries on after an interruption.
    """
    request = TrainingRequest(environment, teacher, labels, steps, seed, objectives, goal)
    if teacher == PEOPLE:
        lower_priority(10)  # The kiosk comes first.

    from app.cli import terminal
    from app.training import run
    from app.training.findings import outcome
    from app.training.history import policy_file, read_history
    from study.folder import Study

    run.require_trainable(request)
    with Study.open_or_create(study, PRESET):
        opened = Study(Path(study))
    if teacher == PEOPLE:
        print(f"People answer in a kiosk: start one with `atrium kiosk {study}`.", file=sys.stderr)
        if not opened.settings().comparisons.active:
            print("Its pairs will be random, since comparisons.active is off.", file=sys.stderr)
    trained = run.train(opened, request, lambda now: print(f"{now.text}.", file=sys.stderr))
    if save:
        trained.save(save)
    if as_json:
        terminal.print_json(trained.as_json())
    else:
        history = read_history(opened)
        terminal.show(outcome(history) if history else [])
        print(f"Saved in {save or policy_file(opened)}.")
