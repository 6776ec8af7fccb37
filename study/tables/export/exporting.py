"""Writing a study's export."""

import copy
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from study.errors import StudyError
from study.folder import Study
from study.frames import Frames, read_frames
from study.outputs import require_safe_output
from study.plurals import counted
from study.store.imports.roster import Roster
from study.store.pseudonyms import publication_key
from study.store.store import PLANTED_TRUTH
from study.tables.export import layout
from study.tables.export.codebook import SIMULATED, codebook
from study.tables.export.people_sheet import people_sheet
from study.tables.export.publication import public_configuration, public_tables, singled_out
from study.tables.export.staging import replacing
from study.tables.export.tables import tables
from study.tables.export.workbook import new_workbook
from study.tables.spreadsheet import write_csv
from study.trials import TRIAL_KINDS


@dataclass(frozen=True)
class Exported:
    """What an export wrote. `rows` counts each table's, unanswered trials included."""

    folder: Path
    rows: dict[str, int]
    publication: bool
    simulated: bool
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        counts = ", ".join(
            f"{name} {self.rows[name]:,}"
            for name in ("participants", *(kind.name for kind in TRIAL_KINDS), "questionnaire")
        )
        purpose = " for publication" * self.publication
        return (
            f"Exported{purpose} to {self.folder}. Rows: {counts}."
            + f"\n{SIMULATED}" * self.simulated
            + "".join(f"\n{warning}" for warning in self.warnings)
        )


def export(
    study: Study,
    folder: str | Path,
    *,
    publication: bool = False,
    script: Callable[[Frames], str] | None = None,
) -> Exported:
    """Write the study as it is at one moment. A failure leaves an earlier export there whole.

    `script` writes the R script that repeats the study's tests.
    """
    folder = Path(folder)
    require_safe_output(folder)
    title = study.settings().title
    with replacing(folder) as staged:
        earlier = _earlier_codebook(folder, publication)
        _spare_others_files(folder)
        with read_frames(study) as frames:
            exported = dict(tables(frames))
            visits = len(exported["participants"])
            if publication:
                exported = public_tables(exported, publication_key(frames.store))
            described = codebook(title, frames, exported, publication=publication)
            _write_json(staged(layout.PROCEDURE), _procedure(frames, publication))
            _write_steps(staged(layout.STEPS), frames)
            if script:
                staged(layout.R_SCRIPT).write_text(script(frames), encoding="utf-8")
            simulated = frames.simulated
        _write_json(staged(layout.CODEBOOK), {**earlier, **described})
        for name, table in exported.items():
            # With no byte-order mark, which Psych-DS takes for part of the first column's name.
            with staged(layout.table_file(name)).open("w", encoding="utf-8", newline="") as file:
                write_csv(table, file)
        _write_workbook(staged(layout.WORKBOOK), exported, described)
    rows = {name: len(table) for name, table in exported.items()}
    warnings = []
    if undebriefed := visits - rows["participants"]:
        warnings.append(
            f"Left out, as misled and never debriefed: {counted(undebriefed, 'visit')}."
        )
    if publication and (warning := singled_out(exported)):
        warnings.append(warning)
    return Exported(folder, rows, publication, simulated, tuple(warnings))


def _write_workbook(
    path: Path, tables: Mapping[str, pd.DataFrame], described: dict[str, Any]
) -> None:
    meanings = pd.DataFrame(described["variableMeasured"], columns=["name", "description"])
    with new_workbook(path) as workbook:
        for name, table in {"people": people_sheet(tables), **tables, "codebook": meanings}.items():
            workbook.add(name, table)


def _earlier_codebook(folder: Path, publication: bool) -> dict[str, Any]:
    """What the researcher added to the last export's codebook, such as authors, is kept."""
    ours = (folder / layout.PROCEDURE).exists()
    if ours and _read_json(folder / layout.PROCEDURE).get("publication") and not publication:
        raise StudyError(
            f"{folder}: holds an export for publication, and a full export would put ids, times "
            "and deletion codes in it. Choose another folder."
        )
    if not (folder / layout.CODEBOOK).exists():
        return {}
    earlier = _read_json(folder / layout.CODEBOOK)
    if not ours and "exported from Atrium" not in str(earlier.get("description")):
        raise StudyError(
            f"{folder / layout.CODEBOOK}: describes another data set. Choose another folder."
        )
    return earlier


def _spare_others_files(folder: Path) -> None:
    """Exports of format 1 had neither of these, so there they are the researcher's own."""
    procedure = folder / layout.PROCEDURE
    if procedure.exists() and _read_json(procedure).get("format") != 1:
        return
    for path in (folder / layout.WORKBOOK, folder / layout.R_SCRIPT):
        if path.exists():
            raise StudyError(
                f"{path}: is not from an export, so it is not replaced. Rename it, or choose "
                "another folder."
            )


def _procedure(frames: Frames, publication: bool) -> dict[str, Any]:
    configurations = copy.deepcopy(frames.configurations)
    for configuration in configurations.values():
        # A study may have been marked as misleading only after its visits ran.
        if frames.misleading and "debriefing" in (settings := configuration.get("settings") or {}):
            settings["debriefing"]["misleading"] = True
    return {
        "format": layout.FORMAT_VERSION,
        "publication": publication,
        "simulated": frames.simulated,
        "include_repeat_visits": frames.include_repeats,
        "planted_truth": frames.store.note(PLANTED_TRUTH),
        "people": {} if publication else Roster(frames.store).identities(),
        "configurations": {
            key: public_configuration(configuration) if publication else configuration
            for key, configuration in configurations.items()
        },
    }


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise StudyError(f"{path}: not valid JSON. Mend or remove it, and export again.") from error


def _write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _write_steps(path: Path, frames: Frames) -> None:
    """Each clip's `steps.npz`, which is compressed already. Members carry no date."""
    with zipfile.ZipFile(path, "w") as archive:
        for clip in frames.clips["clip"]:
            if packed := frames.store.step_bytes(clip):
                archive.writestr(zipfile.ZipInfo(f"{clip}.npz"), packed)
