"""`fit mobt`, `reproduce mobt`, and the kiosk's worker that suggests pairs."""

import os
import re
import threading
from pathlib import Path
from typing import Annotated

import typer

from app.analysis.mobt.catalogue import EXPERIMENTS, OF_THE_PAPER, default_cache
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
    StudyPath,
    Where,
    fit,
    reproduce,
    root,
)
from study.system.processes import lower_priority, take_standard_input


@fit.command("mobt")
def fit_mobt(
    source: FitSource,
    objectives: Objectives = None,
    mistakes: Annotated[
        bool | None,
        typer.Option("--mistakes/--no-mistakes", help="Learn a rate of random answers."),
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Use the paper's method: Adam, one start, no penalty.")
    ] = False,
    task: FitTask = None,
    seed: FitSeed = 0,
    column: Columns = None,
    label: Labels = None,
    encoding: Encoding = None,
    where: Where = None,
    save: SaveTo = None,
    as_json: AsJson = False,
) -> None:
    """Learn a multi-objective reward from comparisons."""
    from app.analysis.findings import Progress
    from app.analysis.mobt.summary import Summary
    from app.cli import terminal
    from study.selection import Selection
    from study.tables.reading.options import TableOptions

    with terminal.progress_bar() as advance:
        advance(Progress(0.1, "Fitting the reward"))
        summary = Summary.of(
            source,
            Selection(task=task),
            objectives,
            learn_mistakes=mistakes,
            as_published=paper,
            seed=seed,
            options=TableOptions.from_flags(column, label, encoding, where),
        )
    if save:
        summary.fitted.model.save(save)
    if as_json:
        terminal.print_json(summary.as_json())
    else:
        terminal.show(terminal.follow(summary.findings()))


@reproduce.command(
    "mobt", epilog="\b\n" + "\n".join(f"{e.name:<12}{e.summary}" for e in EXPERIMENTS)
)
def reproduce_mobt(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[EXPERIMENT]...", help="Or `all`. By default, the paper's five."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A preview in seconds.")] = False,
    figures: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where the figures go, as PNG and SVG.")
    ] = Path("mobt-figures"),
    cache: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Keeps finished runs. By default, the user's cache."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=0, help="Processes. 0 is one for each core.")] = 0,
    seed: Annotated[int | None, typer.Option(min=0, help="The first seed.")] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=1_000, help="How many. Each experiment has a default.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the MOBT paper's experiments, and those beyond it. An interrupted run resumes."""
    from dataclasses import asdict

    from app.analysis.findings import Figure, Statement, Table
    from app.analysis.mobt import experiments
    from app.cli import terminal
    from app.plots.export import png, svg
    from study.outputs import require_safe_output

    names = names or [experiment.name for experiment in OF_THE_PAPER]
    names = [e.name for e in EXPERIMENTS] if names == ["all"] else names
    cache = cache or default_cache()
    runs = {name: experiments.run(name, quick, cache, jobs or -1, seed, seeds) for name in names}
    require_safe_output(figures)
    figures.mkdir(parents=True, exist_ok=True)
    tables = {}
    notes: dict[str, Statement] = {}
    for name, run in runs.items():
        findings = terminal.follow(run)
        for figure in (found for found in findings if isinstance(found, Figure)):
            stem = "-".join(re.findall(r"\w+", f"{name} {figure.title}".lower()))
            (figures / f"{stem}.png").write_bytes(png(figure, simulated=True))
            (figures / f"{stem}.svg").write_text(svg(figure, simulated=True), "utf-8")
        tables[name] = [asdict(found) for found in findings if isinstance(found, Table)]
        notes |= {found.key: found for found in findings if isinstance(found, Statement)}
        if not as_json:
            terminal.show(found for found in findings if isinstance(found, Table))
    if as_json:
        said = [note.text for note in notes.values()]
        terminal.print_json({"experiments": tables, "figures": str(figures), "notes": said})
    else:
        terminal.show(notes.values())
        print(f"The figures are in {figures}.")


@root.command(hidden=True)
def suggest(folder: StudyPath) -> None:
    """Keep the queue of suggested pairs filled, until standard input closes."""
    lower_priority(19)
    stop, orders = threading.Event(), take_standard_input()

    def wait_for_the_end() -> None:
        # Unbuffered, since a thread that holds the buffer's lock would block an exit on error.
        while os.read(orders.fileno(), 1024):
            pass
        stop.set()

    threading.Thread(target=wait_for_the_end, daemon=True).start()

    from app.analysis.reward.suggestions import keep_suggesting
    from study.folder import Study

    keep_suggesting(Study.open(folder), stop)
