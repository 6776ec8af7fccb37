"""An export's `dataset_description.json`, as Psych-DS lays it out."""

import tomllib
from collections.abc import Iterable
from typing import Any

from assets import ASSETS
from study.frames import Frames
from study.tables.export import layout
from study.trials import TRIAL_KINDS

SIMULATED = "SIMULATED DATA: simulated participants gave these answers, not people."
_PUBLICATION = (
    "Ids are replaced and people shuffled. Clock times, deletion codes, imported names, seeds, "
    "kiosks and free text are removed."
)
_CONVENTIONS = (
    "Files are UTF-8. An empty cell is a missing value. Text that starts like a formula has an "
    "apostrophe in front."
)


def codebook(
    title: str, frames: Frames, columns: Iterable[str], *, publication: bool
) -> dict[str, Any]:
    meanings = tomllib.loads((ASSETS / "codebook.toml").read_text(encoding="utf-8"))
    for kind in TRIAL_KINDS:
        meanings["tables"][kind.name] = kind.description
        meanings["columns"].update(kind.codebook)
    description = [
        SIMULATED * frames.simulated,
        "Ratings and comparisons of robot clips, exported from Atrium.",
        f"Visits: {len(frames.participants)}. Not in the tables: {frames.refusals} who declined "
        f"consent, and {frames.deletions} deleted.",
        _PUBLICATION * publication,
        _CONVENTIONS,
        *(f"{layout.table_file(name).name}: {text}" for name, text in meanings["tables"].items()),
    ]
    return {
        "@context": "http://schema.org/",
        "@type": "Dataset",
        "name": title + " (simulated)" * frames.simulated,
        "description": " ".join(filter(None, description)),
        "variableMeasured": [
            {
                "@type": "PropertyValue",
                "name": name,
                **(meanings["columns"].get(name) or _sum(name)),
            }
            for name in dict.fromkeys(columns)
        ],
    }


def _sum(column: str) -> dict[str, str]:
    side, _, feature = column.partition("_")
    return {"description": f"The feature {feature}, summed over the steps shown on the {side}."}
