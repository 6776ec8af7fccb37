"""The tables of an export, a row for each observation."""

from collections.abc import Iterator

import pandas as pd

from study.frames import Frames
from study.tables.sides import NOT_FEATURES, SIDES
from study.trials import TRIAL_KINDS, TrialKind

_WHERE = ("device", "at", "kiosk", "answer_id")
_MARKS = ("status", "timed_out", "practice", "flag", "left_out", "visit_status", "condition")


def tables(frames: Frames) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table under its name. Every row says whether it is simulated."""
    yield "participants", participants(frames).assign(simulated=frames.simulated)
    for kind in TRIAL_KINDS:
        yield kind.name, trials(frames, kind).assign(simulated=frames.simulated)
    for make in (questionnaire, scores, items, events, clips):
        yield make.__name__, make(frames).assign(simulated=frames.simulated)


def participants(frames: Frames) -> pd.DataFrame:
    visits = frames.participants
    return visits.assign(excluded=visits["excluded_reason"].notna())


def trials(frames: Frames, kind: TrialKind) -> pd.DataFrame:
    rows = _answers(frames, frames.trials(kind))
    for clip, name in kind.name_columns.items():
        rows[name] = _clip_names(frames, rows[clip])
    own = dict.fromkeys([*kind.export_columns, *kind.agent_columns.values()])
    rows = rows[["participant", "position", *own, *_MARKS, *_WHERE]]
    return pd.concat([rows, _features(frames, rows)], axis=1) if kind.exports_features else rows


def questionnaire(frames: Frames) -> pd.DataFrame:
    rows = _answers(frames, frames.responses)
    rows["item_id"] = rows["item"].map({name: item.id for name, item in frames.items.items()})
    rows["item_id"] = rows["item_id"].fillna(rows["item"])
    options = [
        (name, number, option)
        for name, item in frames.items.items()
        for number, option in enumerate(item.options, 1)
    ]
    labels = pd.DataFrame(options, columns=["item", "value", "option"])
    rows = rows.merge(labels.astype({"item": "str", "value": "Int64"}), how="left")
    asked = ("item", "item_id", "domain", "value", "option", "score")
    return rows[["participant", *asked, "left_out", "visit_status", *_WHERE]]


def scores(frames: Frames) -> pd.DataFrame:
    rows = frames.responses
    traits = rows["item"].map({name: item.trait for name, item in frames.items.items()})
    rows = rows.assign(trait=traits.astype("str").fillna(""), score=rows["score"].astype(float))
    groups = rows.groupby(["participant", "domain", "trait"], sort=False)
    return groups.agg(
        mean_score=("score", "mean"), answered=("score", "count"), left_out=("left_out", "first")
    ).reset_index()


def items(frames: Frames) -> pd.DataFrame:
    rows = [
        (name, item.id, item.domain, item.trait, item.reversed, item.text, " | ".join(item.options))
        for name, item in frames.items.items()
    ]
    names = ["item", "item_id", "domain", "trait", "reversed", "text", "options"]
    return pd.DataFrame(rows, columns=names)


def events(frames: Frames) -> pd.DataFrame:
    return frames.events[["participant", "kind", "detail", "at", "kiosk"]]


def clips(frames: Frames) -> pd.DataFrame:
    return frames.clips


def _answers(frames: Frames, rows: pd.DataFrame) -> pd.DataFrame:
    status = rows["participant"].map(frames.participants.set_index("participant")["status"])
    return rows.rename(columns={"id": "answer_id"}).assign(visit_status=status)


def _clip_names(frames: Frames, ids: pd.Series) -> pd.Series:
    return ids.map(frames.clips.set_index("clip")["name"])


def _features(frames: Frames, rows: pd.DataFrame) -> pd.DataFrame:
    taken = {*NOT_FEATURES, "out"}
    return pd.DataFrame(
        {
            f"{side}_{name}{'_feature' * (name.casefold() in taken)}": sums[:, index]
            for name, sums in frames.features(rows).items()
            for index, side in enumerate(SIDES)
        },
        index=rows.index,
    )
