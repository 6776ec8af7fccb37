"""`atrium kiosk`, `atrium outline` and `atrium pin`."""

import os
import platform
import sys
import textwrap
from contextlib import suppress
from typing import Annotated

import typer

from app.cli.groups import StudyPath, root
from study.errors import StudyError
from study.system.processes import interrupt_on_first_stop


@root.command()
def kiosk(
    study: StudyPath,
    windowed: Annotated[
        bool, typer.Option("--windowed", help="Run in a window, with no lock and no PIN.")
    ] = False,
    preview: Annotated[
        bool, typer.Option("--preview", help="Run in a window, and store nothing.")
    ] = False,
    name: Annotated[
        str, typer.Option(help="Recorded with each answer. By default, this computer's name.")
    ] = "",
    step: Annotated[
        str | None, typer.Option(help="Start a preview at this step of `atrium outline`.")
    ] = None,
    condition: Annotated[str | None, typer.Option(help="Preview this condition.")] = None,
    language: Annotated[str | None, typer.Option(help="Preview this language, by code.")] = None,
) -> None:
    """Run the participant screens, full screen and locked."""
    from app.kiosk.supervision.child import ScreensProcess, dismiss

    if (step or condition or language) and not preview:
        raise StudyError("--step, --condition and --language are for a preview: add --preview.")
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise StudyError(
            "The kiosk needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set."
        )
    # Started first, so that it loads Qt while this process loads and checks the study.
    screens = ScreensProcess()
    interrupt_on_first_stop()
    try:
        from app.kiosk.supervision.supervisor import Supervisor
        from study.folder import Study
        from study.protocol.outline import PreviewStart

        locked = not (windowed or preview)
        start = PreviewStart(step, condition, language) if preview else None
        supervisor = Supervisor(
            Study.open(study), name or platform.node(), locked=locked, preview=start
        )
        with suppress(KeyboardInterrupt):
            supervisor.run(screens)
    finally:
        dismiss(screens.process, 0)


@root.command()
def outline(
    study: StudyPath,
    condition: Annotated[str | None, typer.Option(help="By default, the first.")] = None,
    language: Annotated[str | None, typer.Option(help="A code. By default, the first.")] = None,
) -> None:
    """List the steps of a visit, in order."""
    from study.folder import Study
    from study.protocol.outline import study_outline

    steps = study_outline(Study.open(study), condition, language)
    width = max(len(step.id) for step in steps)
    for step in steps:
        words = textwrap.shorten(": ".join(filter(None, (step.title, step.detail))), 70)
        typer.echo(f"{step.id:{width}}  {step.seconds:4.0f} s  {words}")


@root.command()
def pin(study: StudyPath) -> None:
    """Set the PIN that closes the locked kiosk, or replace a forgotten one."""
    from study.folder import Study
    from study.pin import set_pin

    opened = Study.open(study)
    set_pin(opened, typer.prompt("New PIN", hide_input=True, confirmation_prompt="PIN again"))
    typer.echo("The PIN is set. It applies from the kiosk's next start.")
