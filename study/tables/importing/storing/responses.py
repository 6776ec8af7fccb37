"""Storing questionnaire answers: a visit has one questionnaire, and one answer to each item."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.design.questionnaire import Questionnaire, When
from study.records import Response, StoredClip
from study.store import Store
from study.store.imports.rows import is_retracted
from study.tables.importing.storing.plan import ImportPlan, plain_rows
from study.tables.reading.table import Table

# What a visit has one answer to.
_ASKED = next(index.columns for index in Response.indexes if index.unique)
_SAID = ("value", "chosen", "text", "declined")


def plan_questionnaire(
    plan: ImportPlan, store: Store, table: Table, rows: pd.DataFrame, asked: Questionnaire
) -> None:
    """Give each visit's questionnaire the items that it lacks. One worded otherwise is refused."""
    known: dict[str, Any] = {**store.configurations(), **plan.configurations}
    dumped = asked.model_dump(mode="json")
    visits = pd.unique(rows["visit"].to_numpy())
    keys = {visit: plan.visit(visit).configuration or "" for visit in visits}
    for key, part in rows.groupby(rows["visit"].map(keys).to_numpy(), sort=False):
        configuration = known.get(str(key), {})
        had = configuration.get("questionnaire") or {}
        theirs = {item.id: item for item in Questionnaire.model_validate(had).items} if had else {}
        reworded = [
            item.id for item in asked.items if theirs.get(item.id, item).version != item.version
        ]
        cause = "answers an item that this participant's own questionnaire words differently"
        table.refuse(part["item"].isin(reworded), None, cause)
        if part["item"].isin(theirs).all():
            continue
        more = [item for item in dumped["items"] if item["id"] not in theirs]
        extended = {**had, "items": [*had["items"], *more]} if theirs else dumped
        plan.configurations[f"{key} extended"] = {**configuration, "questionnaire": extended}
        for visit in pd.unique(part["visit"].to_numpy()):
            plan.change(visit, configuration=f"{key} extended")


def new_responses(
    plan: ImportPlan, store: Store, table: Table, rows: pd.DataFrame
) -> NDArray[np.bool_]:
    """Which rows the study lacks. One that contradicts an answer that stays is refused."""
    going = {(each.person, each.mark) for each in plan.retractions}
    agents = dict(store.rows(StoredClip, ["id", "agent"]))
    held: dict[tuple[Any, ...], tuple[Any, ...]] = {}
    for row, *fields in store.rows(Response, ["id", *_SAID, *_ASKED]):
        said, (visit, item, when, agent, clip) = tuple(fields[: len(_SAID)]), fields[len(_SAID) :]
        if not is_retracted(going, Response, row, visit, said[0]):
            asked = (visit, item, when, agents.get(clip, agent))
            if when == When.AFTER_AGENT:  # Only an export says which clip came last.
                held[*asked, None] = said
            held[*asked, clip] = said
    new = []
    for place, given in enumerate(plain_rows(rows[[*_SAID, *_ASKED]])):
        said, question = given[: len(_SAID)], given[len(_SAID) :]
        new.append(question not in held)
        if held.setdefault(question, said) != said:
            item = rows["item"].iloc[place]
            cause = f"differs from this participant's answer to {item} in the study"
            advice = "A person answers an item once. To correct an import, use --replace."
            table.refuse(table.rows == rows.index[place], None, cause, advice)
    return np.array(new, dtype=bool)
