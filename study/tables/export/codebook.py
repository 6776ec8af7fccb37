"""An export's `dataset_description.json`, as Psych-DS lays it out."""

import tomllib
from collections.abc import Mapping
from functools import cache
from typing import Any

import pandas as pd

from assets import ASSETS
from study.frames import Frames
from study.plurals import listed
from study.tables.export import layout
from study.tables.sides import SIDES
from study.trials import TRIAL_KINDS, TrialKind

SIMULATED = "SIMULATED DATA: simulated participants gave these answers, not people."
_PUBLICATION = (
    "Ids are replaced and people shuffled. Clock times, deletion codes, imported names, seeds, "
    "kiosks and free text are removed, and so are visits that were misled and never debriefed."
)
_CONVENTIONS = (
    "Files are UTF-8. An empty cell is a missing value. Text that starts like a formula has an "
    "apostrophe in front."
)


@cache
def declared() -> dict[str, dict[str, Any]]:
    """What each of the `tables` and `columns` means: Atrium's own, and each kind of trial's."""
    meanings = tomllib.loads((ASSETS / "codebook.toml").read_text(encoding="utf-8"))
    for kind in TRIAL_KINDS:
        meanings["tables"][kind.name] = kind.description
        for column, entry in kind.codebook.items():
            if meanings["columns"].setdefault(column, entry) != entry:
                raise TypeError(f"{kind.name}.{column}: another table explains it. Rename it.")
    for kind in TRIAL_KINDS:
        meanings["columns"] = _clip_entries(kind) | meanings["columns"]
    return meanings


def _clip_entries(kind: TrialKind) -> dict[str, dict[str, str]]:
    parts = {
        "id": {column: column for column in kind.clip_columns},
        "name": kind.name_columns,
        "agent": kind.agent_columns,
    }
    return {
        column: {"description": f"The {part} of the {clip.replace('_', ' ')}."}
        for part, columns in parts.items()
        for clip, column in columns.items()
    }


def column_meaning(column: str) -> dict[str, Any] | None:
    """A column's Psych-DS entry. Features and factors have the researcher's own names."""
    family, _, name = column.partition("_")
    if entry := declared()["columns"].get(column):
        return dict(entry)
    if family in SIDES:
        return {"description": f"The feature {name}, summed over the steps shown on the {family}."}
    if family == "factor":
        return {"description": f"The visit's level of the factor {name}."}
    return None


def codebook(
    title: str, frames: Frames, tables: Mapping[str, pd.DataFrame], *, publication: bool
) -> dict[str, Any]:
    description = [
        SIMULATED * frames.simulated,
        f"{listed(kind.name for kind in TRIAL_KINDS).capitalize()} of robot clips, exported from "
        "Atrium.",
        f"Visits: {len(tables['participants'])}. Not in the tables: {frames.refusals} who declined "
        f"consent, and {frames.deletions} deleted.",
        _PUBLICATION * publication,
        _CONVENTIONS,
        *(f"{layout.table_file(name).name}: {declared()['tables'][name]}" for name in tables),
    ]
    return {
        "@context": "http://schema.org/",
        "@type": "Dataset",
        "name": title + " (simulated)" * frames.simulated,
        "description": " ".join(filter(None, description)),
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, **(column_meaning(name) or {})}
            for name in dict.fromkeys(str(name) for table in tables.values() for name in table)
        ],
    }
