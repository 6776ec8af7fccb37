"""`fit reward`."""

from typing import Annotated

import typer

from app.analysis.reward.choices import InputChoice, Inputs
from app.cli.groups import (
    AsJson,
    Columns,
    Encoding,
    FitSeed,
    FitSource,
    FitTask,
    Labels,
    Objectives,
    SaveTo,
    Where,
    fit,
)


@fit.command("reward")
def fit_reward(
    source: FitSource,
    inputs: Annotated[
        Inputs | None,
        typer.Option("--from", help="By default: features, a rated arm's motion, steps or clips."),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="FEATURE", help="Leave it out. Can be repeated.")
    ] = None,
    objectives: Objectives = None,
    task: FitTask = None,
    condition: Annotated[str | None, typer.Option(help="Fit this condition alone.")] = None,
    seed: FitSeed = 0,
    column: Columns = None,
    label: Labels = None,
    encoding: Encoding = None,
    where: Where = None,
    save: SaveTo = None,
    as_json: AsJson = False,
) -> None:
    """Learn one reward from everyone's ratings and comparisons."""
    from app.analysis.findings import Progress
    from app.analysis.reward.summary import RewardSummary
    from app.cli import terminal
    from study.selection import Selection
    from study.tables.reading.options import TableOptions

    with terminal.progress_bar() as advance:
        advance(Progress(0.1, "Fitting the reward"))
        summary = RewardSummary.of(
            source,
            Selection(task, condition),
            objectives,
            inputs=InputChoice(inputs, tuple(without or ())),
            options=TableOptions.from_flags(column, label, encoding, where),
            seed=seed,
        )
    if save:
        summary.reward.save(save)
    if as_json:
        terminal.print_json(summary.as_json())
    else:
        terminal.show(terminal.follow(summary.findings()))
