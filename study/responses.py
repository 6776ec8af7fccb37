"""Reading answers to questions, each by its item as that was worded at the time."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from study.design.questionnaire import Questionnaire
from study.design.questions import Item
from study.records import Response


def item_names(questionnaires: Mapping[str, Questionnaire]) -> dict[Item, str]:
    """Each item's name: its id, with `_v2` and so on for each rewording. Give the oldest first."""
    names: dict[Item, str] = {}
    by_version: dict[Item, str] = {}
    versions: Counter[str] = Counter()
    for questionnaire in questionnaires.values():
        for item in questionnaire.items:
            if item.version not in by_version:
                versions[item.id] += 1
                version = versions[item.id]
                by_version[item.version] = item.id if version == 1 else f"{item.id}_v{version}"
            names[item] = by_version[item.version]
    return names


def read_responses(
    responses: pd.DataFrame, ran_with: pd.Series, questionnaires: Mapping[str, Questionnaire]
) -> pd.DataFrame:
    """The responses with `domain`, `kind`, `answer`, `score`, and the `check` that each failed.

    `ran_with` is each participant's key in `questionnaires`.
    """
    names = item_names(questionnaires)
    given = responses[["item", "value", "chosen", "text", "declined"]].assign(
        configuration=responses["participant"].map(ran_with)
    )
    items = {(key, i.id): i for key, q in questionnaires.items() for i in q.items}
    distinct = given.drop_duplicates().astype(object)
    readings: list[dict[str, object]] = []
    for name, *fields, key in distinct.where(distinct.notna(), None).itertuples(index=False):
        if (item := items.get((key, name))) is None:
            readings.append({"item": name})
            continue
        reply = Response.reply_of(*fields)
        scored = reply.value if item.scored else None
        readings.append(
            {
                "item": names[item],
                "domain": item.domain or None,
                "kind": item.kind,
                "answer": item.in_words(reply),
                "score": None if scored is None else item.score(scored),
                "check": item.check if item.failed_by(reply) else None,
                "excludes": item.if_wrong != "flag",
            }
        )
    dtypes = dict.fromkeys(("item", "domain", "kind", "answer", "check"), "str")
    dtypes |= {"score": "Int64", "excludes": "boolean"}
    read = pd.DataFrame(readings, columns=list(dtypes)).astype(dtypes)
    which = given.groupby(list(given), sort=False, dropna=False).ngroup()
    read = read.iloc[which.to_numpy()].set_axis(responses.index)
    return responses.assign(**{name: read[name] for name in dtypes})
