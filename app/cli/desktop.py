"""`atrium shortcut` and `atrium autostart`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import root
from study.errors import StudyError

Remove = Annotated[bool, typer.Option("--remove", help="Undo it.")]


@root.command()
def shortcut(remove: Remove = False) -> None:
    """Put Atrium in the desktop's menu."""
    from app.desktop import shortcuts

    typer.echo(shortcuts.remove_from_menu() if remove else shortcuts.add_to_menu())


@root.command()
def autostart(
    study: Annotated[
        Path | None,
        typer.Argument(metavar="[STUDY]", help="With none, this says which kiosk starts."),
    ] = None,
    name: Annotated[str, typer.Option(help="As for `atrium kiosk`.")] = "",
    remove: Remove = False,
) -> None:
    """Start a study's locked kiosk whenever you log in."""
    from app.desktop import shortcuts

    if name and (remove or not study):
        raise StudyError("--name names a kiosk that is to start: give a STUDY, and no --remove.")
    if remove:
        typer.echo(shortcuts.remove_autostart(study))
    elif study:
        typer.echo(shortcuts.set_autostart(study, name))
    else:
        typer.echo(shortcuts.describe_autostart())
