"""`atrium results` and `atrium plan`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import AsJson, Columns, Encoding, Labels, StudyPath, Where, root
from study.errors import StudyError


@root.command()
def results(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A study's folder, or a ratings table.")
    ],
    task: Annotated[str | None, typer.Option(help="Look at this task alone.")] = None,
    condition: Annotated[str | None, typer.Option(help="Look at this condition alone.")] = None,
    details: Annotated[bool, typer.Option("--details", help="Print every table.")] = False,
    column: Columns = None,
    label: Labels = None,
    encoding: Encoding = None,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """Test which agent, condition or task was judged better.

    Before a study's planned size, this is recorded as an early look, and the report says so.
    """
    from app.analysis.results.analysis import findings, request_results
    from app.cli import terminal
    from study.selection import Selection
    from study.tables.reading.options import TableOptions

    options = TableOptions.from_flags(column, label, encoding, where)
    found = request_results(source, Selection(task, condition), options)
    for note in found.answers.notes:
        typer.echo(note, err=True)
    if as_json:
        terminal.print_json(found.as_json())
    else:
        terminal.show(findings(found), details=details)


@root.command()
def plan(
    study: StudyPath,
    difference: Annotated[
        float, typer.Option(metavar="X", help="The smallest worth finding, in rating points.")
    ],
    factor: Annotated[
        str | None, typer.Option(metavar="agent|condition", help="By default, agent.")
    ] = None,
    clips: Annotated[
        int | None, typer.Option(metavar="N", help="Clips an agent. By default, the study's.")
    ] = None,
    spread: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=SD", help="Assume this spread, as in clips=0.2. Can be repeated."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say how many people, clips and kiosk hours a difference in ratings needs."""
    from app.analysis.planning.findings import plan_findings
    from app.analysis.planning.plan import Plan
    from app.analysis.planning.question import PlanQuestion
    from app.cli import terminal
    from study.folder import Study

    question = PlanQuestion(difference, factor, clips, dict(map(_named_spread, spread or ())))
    planned = Plan.of(Study.open(study), question)
    if as_json:
        terminal.print_json(planned.as_json())
    else:
        terminal.show(terminal.follow(plan_findings(planned)))


def _named_spread(given: str) -> tuple[str, float]:
    name, _, spread = given.partition("=")
    try:
        return name.strip(), float(spread)
    except ValueError:
        raise StudyError(f"--spread {given}: give a name and a number, as in clips=0.2.") from None
