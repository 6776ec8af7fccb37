"""From a table of ratings or comparisons to the rows that a study stores."""

import pandas as pd

from study.records import TrialStatus
from study.tables.importing.comparisons import SIDES, clean_comparisons
from study.tables.importing.exported import members
from study.tables.importing.items import Items
from study.tables.importing.people import People
from study.tables.importing.ratings import clean_ratings
from study.tables.importing.repeats import is_later_session, refuse_partial_repeats, unnamed_visit
from study.tables.importing.row_keys import row_keys
from study.tables.importing.trials import distinct_names, is_export, name_key
from study.tables.reading.table import Table
from study.trials.comparisons import PairSource

_REASONS_KEPT = ("excluded", "repeat_visit", "practice", "short_window", "zero_count", *TrialStatus)


def plan_ratings(table: Table, people: People, items: Items) -> pd.DataFrame:
    """Every rating in the table that the study may take, with `new` true if it lacks it."""
    rows = clean_ratings(table, table.require(*people.names))
    gist = _gist(table, rows, ["task", "agent", "clip"], ["window", "start", "stop", "value"])
    ids = rows["clip"] if is_export(table) else None
    rows["found"] = items.find(rows["clip"], ids)
    if is_export(table):
        rows["clip"] = table.text(table.find("clip_name")).fillna(rows["clip"])
    rows["task"] = items.tasks(rows["found"], rows["task"])
    rows = _admit(table, people, rows, gist, rows[["delay_s", "reward", "position"]])
    return items.place_ratings(rows, items.study.settings().ratings.window_steps)


def plan_comparisons(table: Table, people: People, items: Items) -> pd.DataFrame:
    """Every comparison in the table that the study may take, with `new` true if it lacks it."""
    rows, features = clean_comparisons(table, table.find(*people.names))
    steps = [f"{side}_{end}" for side in SIDES for end in ("start", "stop")]
    gist = _gist(table, rows, ["task", *SIDES], [*steps, "outcome"])
    for side in SIDES:
        if is_export(table):
            found = items.find(rows[side], table.text(table.require(f"{side}_clip")))
        else:  # The table's own features count, not those of a clip that has the same name.
            found = items.find(rows[side] if features.columns.empty else table.text(None))
        rows[f"{side}_found"] = found
    rows["task"] = items.tasks(rows["left_found"], rows["task"])
    if is_export(table):
        rows["chosen_by"] = members(table, table.find("chosen_by"), PairSource)
    numbers = pd.concat([rows[["decision_s", "count", "position"]], features], axis=1)
    if empty := int((rows["count"] == 0).sum()):
        table.notes.append(f"Rows with a count of 0 hold no answer, and stay out: {empty:,}.")
    rows = _admit(table, people, rows[rows["count"] > 0], gist, numbers)
    return pd.concat([items.place_comparisons(rows[rows["new"]], features), rows[~rows["new"]]])


def _gist(table: Table, rows: pd.DataFrame, names: list[str], others: list[str]) -> pd.DataFrame:
    """A session is not stored. It keeps a later sitting's rows apart from equal earlier ones."""
    rows = rows.assign(session=table.text(table.find("session")))
    keyed = {
        name: rows[name].map({text: name_key(text) for text in distinct_names(rows[name])})
        for name in (*names, "session")
    }
    return rows[[*others, "status", "practice"]].assign(**keyed)


def _admit(
    table: Table, people: People, rows: pd.DataFrame, gist: pd.DataFrame, numbers: pd.DataFrame
) -> pd.DataFrame:
    """Give the rows their `visit`, `id`, `new` and `position`."""
    store, kind = people.store, people.plan.kind
    unknown = rows["left_out"].notna() & ~rows["left_out"].isin(_REASONS_KEPT)
    table.refuse(unknown, table.find("left_out"), "is no reason that a study can keep")
    unnamed = bool(len(rows)) and rows["participant"].isna().all()
    rows = rows.assign(visit="" if unnamed else people.identify(rows["participant"]))
    stored = {row for (row,) in store.query(f"SELECT id FROM {kind.table}")}
    if is_export(table):
        rows["id"] = table.text("answer_id", required=True).loc[rows.index]
        table.refuse(rows["position"].isna(), table.require("position"), "is empty")
    else:
        gist, numbers = gist.loc[rows.index], numbers.loc[rows.index]
        keys = row_keys(rows["visit"], gist, numbers)
        if unnamed:
            rows["visit"] = unnamed_visit(table, store, kind, keys.tolist())
            table.notes.append("No column is named participant, so the table counts as one person.")
        rows["id"] = rows["visit"].astype(object) + "-" + keys
        if not unnamed and is_later_session(kind, rows, stored):
            rows["id"] = rows["visit"] + "-" + row_keys(rows["visit"], gist, numbers, stored)
        refuse_partial_repeats(table, store, kind, rows, numbers)
    rows = people.admit(rows)
    rows["new"] = ~rows["id"].isin(stored)
    return rows if is_export(table) else _positioned(people, rows)


def _positioned(people: People, rows: pd.DataFrame) -> pd.DataFrame:
    """New trials follow a person's stored ones, in the file's order unless it numbers them."""
    if rows["position"].notna().all() and not rows.duplicated(["visit", "position"]).any():
        arrival = rows.groupby("visit", sort=False).ngroup()
        rows = rows.assign(arrival=arrival).sort_values(["arrival", "position"])
    following = dict(
        people.store.query(
            "SELECT visit, max(position) + 1 FROM (SELECT visit, position FROM ratings "
            "UNION ALL SELECT visit, position FROM comparisons) GROUP BY visit"
        )
    )
    first = rows["visit"].map(following).fillna(0).astype("int64")
    return rows.assign(position=first + rows["new"].groupby(rows["visit"]).cumsum() - 1)
