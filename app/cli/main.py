"""The `atrium` command. Command modules import heavy libraries only when a command runs."""

import sys

import typer

from app.cli import clips, desktop, exchange, kiosk, lab, report, results, robots, studies, train
from app.cli.groups import fit, imports, reproduce, root
from app.cli.models import charm, mobt, predict, reward
from app.launcher.parts import explain_missing
from modeling.errors import ModelError
from study.errors import StudyError
from study.system.processes import write_utf8

# Importing a module registers its commands.
_COMMAND_MODULES = (
    lab,
    kiosk,
    desktop,
    studies,
    clips,
    robots,
    exchange,
    charm,
    mobt,
    reward,
    predict,
    report,
    results,
    train,
)

root.add_typer(imports)
root.add_typer(fit)
root.add_typer(reproduce)


def main() -> None:
    write_utf8()
    command = typer.main.get_group(root)
    arguments = sys.argv[1:]
    if not arguments or not (arguments[0] in command.commands or arguments[0].startswith("-")):
        arguments.insert(0, "open")
    try:
        command(arguments, prog_name="atrium")
    except (StudyError, ModelError) as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        sys.exit(f"Error: {cause}")
    except ImportError as error:
        if missing := explain_missing(error):
            sys.exit(f"Error: {missing}")
        raise
