"""Findings and progress in a terminal. Progress goes to standard error."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from app.analysis.findings import Finding, Progress, Role, Statement, Table


def _console(*, stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    return console


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Gives a function that moves the bar. Nothing is drawn unless standard error is a terminal."""
    console = _console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda now: bar.update(task, completed=now.fraction, description=now.text)


def follow(findings: Iterable[Finding]) -> list[Finding]:
    """Run an analysis under a progress bar, and return the last finding under each key."""
    latest: dict[str, Finding] = {}
    with progress_bar() as advance:
        for finding in findings:
            if isinstance(finding, Progress):
                advance(finding)
            else:
                latest[finding.key] = finding
    return list(latest.values())


def show(findings: Iterable[Finding], *, details: bool = True) -> None:
    """Print the tables and statements, with any details last.

    Figures and methods are for the window and the report.
    """
    console = _console(stderr=False)
    printed = [
        finding
        for finding in findings
        if isinstance(finding, Table)
        or (isinstance(finding, Statement) and finding.role not in (Role.METHOD, Role.DEPARTURE))
    ]
    for finding in printed:
        if not finding.detail:
            _print(console, finding)
    behind = [finding for finding in printed if finding.detail]
    if behind and details:
        console.print(Text("Details", style="bold underline"), end="\n\n")
        for finding in behind:
            _print(console, finding)
    elif behind:
        console.print(Text("--details shows more.", "dim"))


def _print(console: Console, finding: Table | Statement) -> None:
    if finding.title:
        console.print(Text(finding.title, style="bold"))
    if isinstance(finding, Statement):
        console.print(finding.text, end="\n\n")
        return
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False)
    for column in finding.columns:
        table.add_column(Text(column), overflow="fold")
    for row in finding.rows:
        table.add_row(*map(Text, row))
    console.print(table, Text(finding.reading, "dim"))
    console.print()


def print_json(value: object) -> None:
    """NaN is not JSON: pass None for a figure that does not apply."""
    print(json.dumps(value, allow_nan=False))
