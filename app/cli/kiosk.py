"""`atrium kiosk` and `atrium pin`."""

import os
import platform
import sys
from contextlib import suppress
from typing import Annotated

import typer

from app.cli.groups import StudyPath, root
from study.errors import StudyError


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
) -> None:
    """Run the participant screens, full screen and locked."""
    from app.kiosk.supervision.child import Screens, dismiss, interrupt_on_first_stop

    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise StudyError(
            "The kiosk needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set."
        )
    # Started first, so that it loads Qt while this process loads and checks the study.
    screens = Screens()
    interrupt_on_first_stop()
    try:
        from app.kiosk.supervision.supervisor import Supervisor
        from study.folder import Study

        locked = not (windowed or preview)
        supervisor = Supervisor(
            Study.open(study), name or platform.node(), locked=locked, preview=preview
        )
        with suppress(KeyboardInterrupt):
            supervisor.run(screens)
    finally:
        dismiss(screens.process, 0)


@root.command()
def pin(study: StudyPath) -> None:
    """Set the PIN that closes the locked kiosk, or replace a forgotten one."""
    from study.folder import Study
    from study.pin import set_pin

    opened = Study.open(study)
    set_pin(opened, typer.prompt("New PIN", hide_input=True, confirmation_prompt="PIN again"))
    typer.echo("The PIN is set. It applies from the kiosk's next start.")
