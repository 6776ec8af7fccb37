"""The workbook's first sheet: a row for each person, as SPSS and JASP expect.

It is made from the exported tables, so it holds nothing that they do not.
"""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from study.design.questions import OPTION_SEPARATOR, QUESTION_KINDS, Control
from study.trials import TRIAL_KINDS

_LONGEST_NAME = 60  # SPSS allows 64 bytes.


def people_sheet(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The participants' own columns, their scales' means, their trials' means, and each answer."""
    people = tables["participants"].set_index("participant")
    parts = [people]
    parts.append(
        _spread(
            _with_subjects(tables["scores"], "domain"),
            "mean_score",
            "mean",
            ["domain", "trait", "subject"],
        )
    )
    parts.extend(_trial_summaries(tables))
    parts.append(_answers(tables["questionnaire"]))
    parts.append(_ticks(tables["questionnaire"], tables["items"]))
    sheet = pd.concat([part.reindex(people.index) for part in parts], axis=1).reset_index()
    return sheet.set_axis(_variable_names(list(sheet.columns)), axis=1)


def _answers(rows: pd.DataFrame) -> pd.DataFrame:
    """Ordered answers are numbers. Others are words, so that nothing averages them."""
    rows = _with_subjects(rows, "item")
    unordered = [name for name, kind in QUESTION_KINDS.items() if not kind.ordered]
    worded = rows["question_kind"].isin(unordered)
    words = rows["option"].fillna(rows["free_text"]) if "free_text" in rows else rows["option"]
    rows = rows.assign(words=words)
    parts = [
        _spread(rows[worded], "words", "", ["item", "subject"]),
        _spread(rows[~worded], "value", "", ["item", "subject"]),
    ]
    return pd.concat(parts, axis=1)


def _ticks(rows: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Where several options can be ticked, each has a column of 1 or 0, so it can be counted."""
    several = [name for name, kind in QUESTION_KINDS.items() if kind.control == Control.TICK_BOXES]
    items = items[items["question_kind"].isin(several)]
    offered = {
        item: options.split(OPTION_SEPARATOR)
        for item, options in zip(items["item"], items["options"], strict=True)
    }
    rows = rows[rows["item"].isin(offered) & rows["option"].notna() & ~rows["declined"]]
    if rows.empty:
        return pd.DataFrame()
    rows = _with_subjects(rows, "item")
    rows = rows.assign(box=rows["item"].map(offered.get)).explode("box", ignore_index=True)
    answers = zip(rows["box"], rows["option"], strict=True)
    ticked = [int(box in answer.split(OPTION_SEPARATOR)) for box, answer in answers]
    return _spread(rows.assign(ticked=ticked), "ticked", "", ["item", "subject", "box"])


def _with_subjects(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """`subject` tells apart the answers under one `name`: by clip, by agent, or by place."""
    subject = rows["clip_name"].fillna(rows["agent"])
    places = rows["asked"].where(subject.isna())
    several = places.groupby(rows[name]).transform("nunique") > 1
    return rows.assign(subject=subject.fillna(places.where(several)))


def _trial_summaries(tables: Mapping[str, pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Over the rows that are fitted. Answers that are numbers have a mean for each agent."""
    for kind in TRIAL_KINDS:
        rows = tables[kind.name]
        rows = rows[rows["left_out"].isna()]
        counts = rows[kind.count] if kind.count else pd.Series(1, index=rows.index)
        totals = counts.groupby(rows["participant"]).sum()
        everyone = pd.Index(tables["participants"]["participant"])
        yield totals.reindex(everyone, fill_value=0).to_frame(f"n_{kind.name}")
        if kind.answer in rows and pd.api.types.is_numeric_dtype(rows[kind.answer]):
            about = [column for column in kind.agent_columns.values() if column in rows][:1]
            means = rows.groupby(["participant", *about])[kind.answer].mean().reset_index()
            yield _spread(means, kind.answer, f"mean_{kind.noun}", about)


def _spread(rows: pd.DataFrame, value: str, prefix: str, about: list[str]) -> pd.DataFrame:
    """A column for each combination of `about`, in the order in which they first come."""
    labels = rows[about].assign(prefix=prefix)[["prefix", *about]].fillna("")
    groups = labels.groupby(list(labels.columns), sort=False).ngroup()
    wide = rows.assign(group=groups).drop_duplicates(["participant", "group"], keep="last")
    wide = wide.pivot(index="participant", columns="group", values=value)
    names = labels[~groups.duplicated()].itertuples(index=False)
    return wide.set_axis(["_".join(filter(None, parts)) for parts in names], axis=1)


def _variable_names(names: list[str]) -> list[str]:
    """Names that SPSS takes as they are: a letter first, no spaces, and no two alike."""
    taken: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"\W+", "_", name).strip("_")
        plain = plain if plain[:1].isalpha() else f"v_{plain}"
        unique = plain = plain.encode()[:_LONGEST_NAME].decode(errors="ignore")
        number = 1
        while unique.casefold() in taken:
            number += 1
            unique = f"{plain}_{number}"
        taken[unique.casefold()] = unique
    return list(taken.values())
