"""Taking out of an export whatever could point to a person."""

import copy
from collections.abc import Mapping
from typing import Any

import pandas as pd

from study.design.questions import Check
from study.plurals import counted, listing
from study.records import deletion_digest
from study.store.pseudonyms import pseudonym
from study.tables.export.codebook import column_meaning
from study.trials import TRIAL_KINDS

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
    "free_text",
)
_BACKGROUND_KINDS = ("choice", "choices", "number")
_REASON = "excluded by the researcher"


def public_tables(tables: Mapping[str, pd.DataFrame], key: str) -> dict[str, pd.DataFrame]:
    """Whoever was misled and never debriefed has not agreed to be published, so is not."""
    people = tables["participants"]
    visits = people["participant"][people["left_out"] != "not_debriefed"]
    ids = {visit: pseudonym(key, deletion_digest(visit)) for visit in visits}
    return {name: _public_table(name, table, ids) for name, table in tables.items()}


def singled_out(tables: Mapping[str, pd.DataFrame]) -> str | None:
    """A warning, if anyone is the only one with their background answers and language.

    Background answers are those given once, as a choice or a number, or outside any scale.
    """
    items = tables["items"]
    about_oneself = (items["domain"] == "") | items["question_kind"].isin(_BACKGROUND_KINDS)
    background = items["item"][about_oneself & (items["check"] != Check.ATTENTION)]
    rows = tables["questionnaire"]
    rows = rows[rows["item"].isin(background) & rows["agent"].isna() & rows["clip"].isna()]
    said = rows["option"].fillna(rows["value"].astype("str")).mask(rows["declined"])
    rows = rows.assign(said=said).dropna(subset="said").drop_duplicates(["participant", "item"])
    people = rows.pivot(index="participant", columns="item", values="said")
    if people.empty:
        return None
    language = tables["participants"].set_index("participant")["language"]
    people = people.join(language.rename("the language").dropna()).dropna(axis=1, how="all")
    alone = int((~people.duplicated(keep=False)).sum())
    if not alone:
        return None
    return (
        f"Warning: {counted(alone, 'participant')} can be singled out by their answers to "
        f"{listing(people.columns)} together. Someone who knows those could find their other "
        "answers. Merge rare options, or remove these items, before you publish."
    )


def _private_columns(name: str, table: pd.DataFrame) -> list[str]:
    """A kind of trial's own text is free text, and what the codebook lacks could be anything."""
    free_text = [c for kind in TRIAL_KINDS if kind.name == name for c in kind.free_text_columns]
    unexplained = [str(column) for column in table if not column_meaning(str(column))]
    return [column for column in (*_DROPPED, *free_text, *unexplained) if column in table]


def _public_table(name: str, table: pd.DataFrame, ids: Mapping[str, str]) -> pd.DataFrame:
    """People are sorted by their new ids, since the order of arrival is a clock too."""
    table = table.drop(columns=_private_columns(name, table))
    if "participant" not in table:
        return table
    # The kiosk's own events say nothing once their times and details are gone.
    table = table[table["participant"].isin(ids)]
    if "question_kind" in table:
        table = table[table["question_kind"] != "text"]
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
