"""The tables of an export, a row for each observation."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from study.design.questions import OPTION_SEPARATOR, Check
from study.frames import Frames
from study.records import DeletionReason
from study.tables.sides import NOT_FEATURES, SIDES
from study.trials import TRIAL_KINDS, TrialKind

_WHERE = ("device", "at", "kiosk", "answer_id")
_MARKS = ("status", "timed_out", "practice", "flag", "left_out", "visit_status", "condition")


def tables(frames: Frames) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table under its name. Every row says whether it is simulated."""
    yield "participants", participants(frames).assign(simulated=frames.simulated)
    for kind in TRIAL_KINDS:
        yield kind.name, trials(frames, kind).assign(simulated=frames.simulated)
    for make in (questionnaire, scores, items, events, clips, withdrawals):
        yield make.__name__, make(frames).assign(simulated=frames.simulated)


def participants(frames: Frames) -> pd.DataFrame:
    visits = frames.participants
    return visits.assign(excluded=visits["excluded_reason"].notna())


def trials(frames: Frames, kind: TrialKind) -> pd.DataFrame:
    rows = _answers(frames, frames.trials(kind))
    for clip, name in kind.name_columns.items():
        rows[name] = _clip_names(frames, rows[clip])
    about_clips = ("task", *kind.name_columns.values(), *kind.agent_columns.values())
    own = dict.fromkeys([*kind.export_columns, *kind.own_columns, *about_clips])
    rows = rows[["participant", "position", *own, *_MARKS, *_WHERE]]
    return pd.concat([rows, _features(frames, rows)], axis=1) if kind.exports_features else rows


def questionnaire(frames: Frames) -> pd.DataFrame:
    rows = _answers(frames, frames.responses)
    ids = {name: item.id for name, item in frames.items.items()}
    rows["item_id"] = rows["item"].map(ids).astype("str").fillna(rows["item"])
    worded = {name for name, item in frames.items.items() if item.options}
    rows = rows.assign(
        question_kind=rows["kind"],
        clip_name=_clip_names(frames, rows["clip"]),
        option=rows["answer"].where(rows["item"].isin(worded) | rows["declined"]),
        free_text=rows["text"],
    )
    asked = ("item", "item_id", "domain", "value", "option", "score", "chosen", "declined")
    about = ("free_text", "question_kind", "asked", "agent", "clip_name", "clip", "last_clip")
    return rows[["participant", *asked, *about, "left_out", "visit_status", *_WHERE]]


def scores(frames: Frames) -> pd.DataFrame:
    """A scale that is asked about each agent or clip has a score for each."""
    traits = {
        name: item.trait for name, item in frames.items.items() if item.scored and item.domain
    }
    rows = frames.responses[frames.responses["item"].isin(traits)]
    rows = rows.assign(
        trait=rows["item"].map(traits).astype("str"),
        score=rows["score"].astype(float),
        clip_name=_clip_names(frames, rows["clip"]),
    )
    about = ["asked", "agent", "clip_name", "clip"]
    groups = rows.groupby(["participant", "domain", "trait", *about], sort=False, dropna=False)
    means = groups.agg(
        mean_score=("score", "mean"), answered=("score", "count"), left_out=("left_out", "first")
    )
    return means.reset_index()[["participant", "domain", "trait", *means.columns, *about]]


def items(frames: Frames) -> pd.DataFrame:
    rows = [
        (
            *(name, item.id, item.domain, item.trait, item.reversed, item.text),
            *(OPTION_SEPARATOR.join(item.options), item.kind, OPTION_SEPARATOR.join(item.ends)),
            *((item.values[0], item.values[-1]) if item.values else (None, None)),
            None if item.check == Check.NONE else str(item.check),
        )
        for name, item in frames.items.items()
    ]
    names = ["item", "item_id", "domain", "trait", "reversed", "text", "options", "question_kind"]
    table = pd.DataFrame(rows, columns=[*names, "ends", "lowest", "highest", "check"])
    return table.astype({"lowest": "Int64", "highest": "Int64"})


def events(frames: Frames) -> pd.DataFrame:
    return frames.events[["participant", "kind", "detail", "at", "kiosk"]]


def clips(frames: Frames) -> pd.DataFrame:
    return frames.clips


def withdrawals(frames: Frames) -> pd.DataFrame:
    deletions = frames.store.deletions().values()
    counts = Counter(d.condition or "" for d in deletions if d.reason == DeletionReason.WITHDRAWN)
    return pd.DataFrame(sorted(counts.items()), columns=["condition", "withdrawn"])


def _answers(frames: Frames, rows: pd.DataFrame) -> pd.DataFrame:
    status = rows["participant"].map(frames.participants.set_index("participant")["status"])
    return rows.rename(columns={"id": "answer_id"}).assign(visit_status=status)


def _clip_names(frames: Frames, ids: pd.Series) -> pd.Series:
    return ids.map(frames.clips.set_index("clip")["name"]).astype("str")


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
