"""`atrium merge`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import StudyPath, root


@root.command()
def merge(
    study: StudyPath,
    others: Annotated[list[Path], typer.Argument(metavar="OTHER...", help="The other studies.")],
    same_people: Annotated[
        bool,
        typer.Option("--same-people", help="A name that each side imported means one person."),
    ] = False,
    different_people: Annotated[
        bool,
        typer.Option("--different-people", help="A name that each side imported means two people."),
    ] = False,
    apply_deletions: Annotated[
        bool,
        typer.Option("--apply-deletions", help="Erase here too whom the other side deleted."),
    ] = False,
    keep_answers: Annotated[
        bool,
        typer.Option(
            "--keep-answers", help="Keep whom the other side deleted, unless they withdrew."
        ),
    ] = False,
) -> None:
    """Bring other kiosks' answers in. Safe to repeat."""
    from study.folder import Study
    from study.store.merge import Deletions, Namesakes, merge

    namesakes = Namesakes.from_flags(same_people, different_people)
    deletions = Deletions.from_flags(apply_deletions, keep_answers)
    sources = [Study.open(other) for other in others]
    print(merge(Study.open(study), sources, namesakes=namesakes, deletions=deletions))
