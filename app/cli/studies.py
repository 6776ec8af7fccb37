"""Commands that make, check and look after a study."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.groups import AsJson, StudyPath, root


@root.command()
def new(
    study: StudyPath,
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="default, charm, mobt or quick.")
    ] = "default",
) -> None:
    """Make a study that runs as it is."""
    from study.folder import Study

    Study.create(study, preset.lower())
    print(f"Made {study}. Open it with `atrium`, or start it with `atrium kiosk`.")


@root.command()
def check(study: StudyPath, as_json: AsJson = False) -> None:
    """Check the settings, clips and stored answers."""
    from app.cli.terminal import print_json
    from study.check import check
    from study.folder import Study

    checked = check(Study.open(study))
    if as_json:
        clips = [
            {
                "name": c.name,
                "task": c.task,
                "agent": c.agent,
                "steps": c.steps,
                "video": bool(c.video),
            }
            for c in checked.clips
        ]
        print_json(
            {
                "participants": checked.participants,
                **checked.answers,
                "simulated": checked.simulated,
                "clips": clips,
                "problems": checked.problems,
            }
        )
    else:
        print(checked)
    raise typer.Exit(1 if checked.problems else 0)


@root.command()
def simulate(
    study: StudyPath,
    participants: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many.")],
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="Fixes their answers.")] = 0,
    traits_matter: Annotated[
        bool, typer.Option("--traits-matter", help="Let the questionnaire bear on the ratings.")
    ] = False,
    oracle: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A saved CHARM model that gives the ratings."),
    ] = None,
    plant: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=POINTS",
            help="Let an agent, task or condition be rated so many points above the others.",
        ),
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Use a new copy of the design, leaving STUDY as it is."
        ),
    ] = None,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="REWARD",
            help="What the answers follow: reward (the clips' column), weights such as "
            "speed=1,effort=-2, or a module:function.",
        ),
    ] = None,
) -> None:
    """Run simulated participants through the real protocol."""
    from app.cli.terminal import follow
    from app.simulation import PlantedDifference, simulate
    from app.simulation.copies import copy_design
    from study.folder import Study

    planted = None if plant is None else PlantedDifference.from_text(plant)
    target = copy_design(Study.open(study), into) if into else Study.open(study)
    follow(simulate(target, participants, seed, traits_matter, oracle, planted, teacher))
    print(f"Added {participants} simulated participants to {into or study}.")


@root.command()
def delete(
    study: StudyPath,
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="The code that the participant saw.")
    ] = None,
) -> None:
    """Delete a participant's answers for good, backups included.

    With no CODE, finish erasing what an interrupted deletion left.
    """
    from study.folder import Study
    from study.store.erasure import delete_by_code, scrub

    if code is None:
        erased = scrub(Study.open(study))
        print(f"No trace of a deleted visit is left. To delete another, give its code.{erased}")
    else:
        erased = delete_by_code(Study.open(study), code)
        print(
            f"Deleted. Earlier exports and copies of the folder still hold those answers.{erased}"
        )


@root.command()
def backup(study: StudyPath) -> None:
    """Back the answers up now, as the kiosk does by itself."""
    from study.folder import Study
    from study.store.backups import back_up

    print(f"Backed up to {back_up(Study.open(study))}.")


@root.command()
def restore(
    study: StudyPath,
    backup: Annotated[
        Path | None, typer.Argument(metavar="[BACKUP]", help="By default, the latest sound one.")
    ] = None,
) -> None:
    """Bring the answers back from a backup."""
    from study.folder import Study
    from study.store.backups import restore

    print(restore(Study.open(study), backup))
