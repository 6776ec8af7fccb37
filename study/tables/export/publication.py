"""Taking out of an export whatever could point to a person."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from study.records import deletion_digest
from study.store.pseudonyms import pseudonym

# Times, places and numbers that single a visit out, and free text, which may say anything.
_DROPPED = (
    "at",
    "started_at",
    "ended_at",
    "exclusion_changed_at",
    "kiosk",
    "code",
    "label",
    "seed",
    "detail",
)
_REASON = "excluded by the researcher"


def public_ids(key: str, participants: Iterable[str]) -> dict[str, str]:
    return {visit: pseudonym(key, deletion_digest(visit)) for visit in participants}


def public_table(name: str, table: pd.DataFrame, ids: Mapping[str, str]) -> pd.DataFrame:
    """People are sorted by their new ids, since the order of arrival is a clock too."""
    table = table.drop(columns=[column for column in _DROPPED if column in table])
    if "participant" not in table:
        return table
    # The kiosk's own events say nothing once their times and details are gone.
    table = table[table["participant"].notna()]
    table["participant"] = table["participant"].map(ids).astype("str")
    table = table.sort_values("participant", kind="stable")
    if "excluded_reason" in table:
        table["excluded_reason"] = table["excluded_reason"].mask(table["excluded"], _REASON)
    if "answer_id" in table:
        own = table["item"] if "item" in table else table["position"].astype("str")
        again = table.groupby([table["participant"], own]).cumcount()
        table["answer_id"] = (
            table["participant"] + f"-{name[0]}" + own + again.map(_suffix).astype("str")
        )
    return table


def public_configuration(configuration: Mapping[str, Any]) -> dict[str, Any]:
    """Without the researcher's contact details."""
    public = copy.deepcopy(dict(configuration))
    (public.get("settings") or {}).get("consent", {}).pop("contact", None)
    return public


def _suffix(earlier: int) -> str:
    return f".{earlier}" if earlier else ""
