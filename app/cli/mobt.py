"""`fit mobt`, `reproduce mobt`, and the kiosk's worker that suggests pairs."""

import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import AsJson, SaveTo, StudyPath, fit, root


@fit.command("mobt")
def fit_mobt(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A study's folder, or a comparisons table.")
    ],
    objectives: Annotated[
        int | None,
        typer.Option(metavar="D", min=1, help="How many. By default, held-out answers decide."),
    ] = None,
    mistakes: Annotated[
        bool | None,
        typer.Option("--mistakes/--no-mistakes", help="Learn a rate of random answers."),
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Use the paper's method: Adam, one start, no penalty.")
    ] = False,
    task: Annotated[str | None, typer.Option(help="Fit this task of the study alone.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the folds and the draws.")] = 0,
    save: SaveTo = None,
    as_json: AsJson = False,
) -> None:
    """Learn a multi-objective reward from comparisons."""
    from app.analysis.findings import Progress
    from app.analysis.mobt.summary import Summary
    from app.cli import terminal
    from study.selection import Selection

    with terminal.progress_bar() as advance:
        advance(Progress(0.1, "Fitting the reward"))
        summary = Summary.of(
            source,
            Selection(task=task),
            objectives,
            learn_mistakes=mistakes,
            as_published=paper,
            seed=seed,
        )
    if save:
        summary.fitted.model.save(save)
    if as_json:
        terminal.print_json(summary.as_json())
    else:
        terminal.show(terminal.follow(summary.findings()))


@root.command(hidden=True)
def suggest(folder: StudyPath) -> None:
    """Keep the queue of suggested pairs filled, until standard input closes."""
    if hasattr(os, "nice"):
        os.nice(19)
    stop = threading.Event()

    def wait_for_the_end() -> None:
        # Unbuffered, since a thread that holds the buffer's lock would block an exit on error.
        while os.read(sys.stdin.fileno(), 1024):
            pass
        stop.set()

    threading.Thread(target=wait_for_the_end, daemon=True).start()

    from threadpoolctl import threadpool_limits

    from app.analysis.mobt.suggestions import keep_suggesting
    from study.folder import Study

    with threadpool_limits(1):
        keep_suggesting(Study.open(folder), stop)
