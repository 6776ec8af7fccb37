"""What the report says of the procedure. It takes reading every answer, so it is kept too."""

from contextlib import suppress
from dataclasses import dataclass

from app.analysis.findings import Table
from app.analysis.kept.fits import KeptFits
from app.analysis.kept.inputs import Inputs
from study.clips.clip import SOUND_FILE, clip_folders, read_clip
from study.errors import StudyError
from study.folder import Study

_NAME = "procedure"


@dataclass(frozen=True)
class Description:
    """A `Procedure` in words. `departures` are from each paper, by the key of its part."""

    simulated: bool
    imported: int
    methods: str
    clips: Table | None
    departures: dict[str, list[str]]


def describe_procedure(study: Study, inputs: Inputs) -> Description:
    fits, with_sound = KeptFits(study, inputs), _clips_with_sound(study)
    if not (description := fits.load(_NAME, with_sound, Description)):
        description = _described(study, with_sound)
        fits.save(_NAME, with_sound, description)
    return description


def _described(study: Study, with_sound: list[str]) -> Description:
    # These load pandas, which a report from kept fits does without.
    from app.report.departures import charm_departures, mobt_departures
    from app.report.methods import clips_table, methods
    from app.report.procedure import read_procedure
    from study.frames import read_frames

    with read_frames(study) as frames:
        procedure = read_procedure(frames, with_sound)
    return Description(
        procedure.simulated,
        procedure.imported,
        methods(procedure),
        clips_table(procedure),
        {"charm": list(charm_departures(procedure)), "mobt": list(mobt_departures(procedure))},
    )


def _clips_with_sound(study: Study) -> list[str]:
    """A damaged clip is for `check` to name, and stops no report."""
    with_sound = []
    for folder in clip_folders(study.clips_folder):
        with suppress(StudyError):
            if (folder / SOUND_FILE).exists() and (clip := read_clip(folder)).sound:
                with_sound.append(clip.id)
    return with_sound
