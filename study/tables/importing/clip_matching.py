"""Which stretch of which clip each imported trial is about."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from study.clips.clip import IMPORTED_ITEM, Clip
from study.clips.steps import StepData
from study.clips.writing import folder_name
from study.plurals import listing
from study.records import derived_id
from study.tables.importing.comparisons import feature_names
from study.tables.importing.names import distinct_names, name_key
from study.tables.importing.trials import MAX_STEPS
from study.tables.reading.table import Table
from study.tables.sides import PACKED, SIDES

UNKNOWN = "unknown"
# A video's file, path or address, as a table may give it. jsPsych puts it in a list.
_VIDEO_FILE = re.compile(
    r"""([^/\\"]+)\.(?:mp4|m4v|mov|mkv|webm|avi|gif|mpe?g|ogv|wmv)(?:\?[^"]*)?(?:".*)?$""",
    re.IGNORECASE,
)


@dataclass
class ClipMatcher:
    """A finder of the clips that a table's rows name. It makes a videoless item of any other.

    `needed` gathers both by id, the items with their packed steps.
    """

    table: Table
    clips: Mapping[str, Clip]
    needed: dict[str, tuple[Clip, bytes | None]] = field(default_factory=dict)

    def by_id(self, ids: pd.Series) -> pd.Series:
        return ids.where(ids.isin(self.clips))

    def by_name(self, names: pd.Series) -> pd.Series:
        """The id of the clip that each row names, or missing where it is an item with no video."""
        known: dict[str, list[Clip]] = defaultdict(list)
        for clip in self.clips.values():
            if clip.driver != IMPORTED_ITEM:
                known[name_key(clip.name)].append(clip)
        found: dict[str, str] = {}
        files: dict[str, str] = {}
        for name in distinct_names(names):
            clips = [self.clips[name]] if name in self.clips else known.get(name_key(name), [])
            if not clips:
                clips = known.get(name_key(_clip_name(name)), [])
                if clips and (other := files.setdefault(clips[0].id, name)) != name:
                    cause = f"{other!r} and {name!r} could each be the clip {clips[0].name}"
                    self.table.refuse(names == name, None, cause, "Use the clips' own names.")
            if len(clips) > 1:
                cause = f"{name!r} names {len(clips)} versions of a clip. Use one's id instead"
                self.table.refuse(names == name, None, cause)
            if clips:
                found[name] = clips[0].id
        if found:
            self.table.notes.append(f"These name the study's own clips: {listing(found, 4)}.")
        if others := [name for name in distinct_names(names) if name not in found]:
            self.table.notes.append(
                f"These match no clip, so are items with no video: {listing(others)}."
            )
        return names.map(found).astype(object)

    def tasks(self, clips: pd.Series, stated: pd.Series) -> pd.Series:
        """The task that each row will have in the study."""
        own = clips.map({key: clip.task for key, clip in self.clips.items()}).astype(object)
        return own.fillna(self._as_stored(stated, "task"))

    def place_ratings(self, rows: pd.DataFrame, window_steps: int) -> pd.DataFrame:
        """Fill in `clip`, `window`, `start` and `stop`. `rows["found"]` are the clips' ids."""
        rows = rows.copy()
        steps = self._steps(rows["found"])
        viewing = ["participant", "session", "task", "agent", "clip"]
        seen = rows.groupby(viewing, dropna=False, sort=False).cumcount()
        if rows["start"].isna().all():
            if rows["window"].isna().all():
                cause = "rates a clip again, so the table needs a window column, or start and stop"
                self.table.refuse(steps.notna() & (seen > 0), None, cause)
                rows["start"] = seen * window_steps
                rows["stop"] = steps.fillna(rows["start"] + window_steps)
            else:
                self._cut_windows(rows, steps, window_steps)
        rows["window"] = rows["window"].fillna(seen)
        self.table.refuse(rows["stop"] > steps, None, "goes past the end of its clip")
        unplaced = rows[rows["found"].isna()]
        described = pd.DataFrame(
            {
                "name": unplaced["clip"].fillna(UNKNOWN),
                "task": unplaced["task"],
                "agent": self._as_stored(unplaced["agent"], "agent"),
            }
        )
        items = self._items(described, unplaced["stop"], pd.DataFrame(index=unplaced.index))
        rows["clip"] = rows["found"].fillna(items)
        self._need(rows["found"])
        return rows

    def place_comparisons(self, rows: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
        """Fill in each side's `clip`, `start` and `stop`. `rows["left_found"]` are ids."""
        rows, names = rows.copy(), feature_names(features)
        for side in SIDES:
            vectors = features.loc[rows.index, [f"{side}_{name}" for name in names]]
            vectors.columns = pd.Index(names)
            found = rows[f"{side}_found"]
            steps = self._steps(found)
            start, stop = rows[f"{side}_start"].fillna(0), rows[f"{side}_stop"].fillna(steps)
            self.table.refuse(stop > steps, None, "goes past the end of its clip")
            self._need(found)
            unplaced = found.isna()
            if names:  # An item's features are sums already, so it is one step long.
                start, stop = start.mask(unplaced, 0), stop.mask(unplaced, 1)
            stop = stop.fillna(1)
            if rows[side].isna().all():
                clips, start = self._packed(rows["task"], vectors, side)
                stop = start + 1
            else:
                described = pd.DataFrame({"name": rows[side], "task": rows["task"]})
                described["agent"] = self._as_stored(rows[f"{side}_agent"], "agent")
                items = self._items(described[unplaced], stop[unplaced], vectors[unplaced])
                clips = found.fillna(items)
            rows[f"{side}_clip"], rows[f"{side}_start"], rows[f"{side}_stop"] = clips, start, stop
        return rows

    def place_responses(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Turn each `clip` from a name into an id, and spell each `agent` as the study does."""
        found = self.by_name(rows["clip"]).reset_index(drop=True)
        self._need(found)
        names = rows["clip"].reset_index(drop=True)[found.isna()].dropna()
        described = pd.DataFrame({"name": names, "task": UNKNOWN, "agent": UNKNOWN})
        items = self._items(described, pd.Series(1, index=names.index), described[[]])
        agents = self._as_stored(rows["agent"], "agent").where(rows["agent"].notna())
        clips = found.fillna(items).set_axis(rows.index)
        own_agents = clips.map({key: clip.agent for key, (clip, _) in self.needed.items()})
        return rows.assign(clip=clips, agent=agents.where(clips.isna(), own_agents))

    def _as_stored(self, names: pd.Series, attribute: str) -> pd.Series:
        """Tasks or agents, spelt as the study already spells them."""
        spelt = {
            name_key(name): name for name in {getattr(c, attribute) for c in self.clips.values()}
        }
        names = names.fillna(UNKNOWN)
        return names.map({n: spelt.get(name_key(n), n) for n in names.unique()}).astype(object)

    def _steps(self, clips: pd.Series) -> pd.Series:
        return clips.map({key: clip.steps for key, clip in self.clips.items()}).astype("Int64")

    def _cut_windows(self, rows: pd.DataFrame, steps: pd.Series, window_steps: int) -> None:
        real = steps.notna()
        if real.any():
            cause = "may count from 0 or from 1, since no window is 0. Give start and stop instead"
            self.table.refuse(real & (rows["window"].min() > 0), "window", cause)
            self.table.notes.append(f"A window is taken to be {window_steps} steps, as set here.")
        rows["start"] = rows["window"] * window_steps
        self.table.refuse(
            rows["start"] > MAX_STEPS, "window", f"is past the limit of {MAX_STEPS:,} steps"
        )
        self.table.refuse(rows["start"] >= steps, "window", "is past the end of its clip")
        short = (rows["start"] + window_steps > steps).fillna(False).astype(bool)
        rows["stop"] = (rows["start"] + window_steps).mask(short, steps)
        rows["full_window"] &= ~short

    def _need(self, found: pd.Series) -> None:
        for key in distinct_names(found):
            self.needed.setdefault(key, (self.clips[key], None))

    def _items(self, described: pd.DataFrame, stops: pd.Series, vectors: pd.DataFrame) -> pd.Series:
        """Make an item with no video for each distinct name, task, agent and feature vector."""
        both = pd.concat([described, vectors.add_prefix("feature ")], axis=1)
        groups = both.groupby(list(both.columns), dropna=False, sort=False).ngroup()
        lengths = stops.groupby(groups).max()
        ids = []
        distinct = both[~groups.duplicated()].astype(object).itertuples(index=False)
        for (name, task, agent, *values), steps in zip(distinct, lengths, strict=True):
            given = {k: v for k, v in zip(vectors.columns, values, strict=True) if pd.notna(v)}
            key = derived_id("item", *map(name_key, (name, task, agent)), sorted(given.items()))
            if key not in self.needed or self.needed[key][0].steps < steps:
                data = StepData({k: np.array([v]) for k, v in given.items()})
                clip = Clip(name, task, agent, int(steps), driver=IMPORTED_ITEM, id=key)
                self.needed[key] = clip, data.to_bytes() if given else None
            ids.append(key)
        return pd.Series(np.array(ids, dtype=object)[groups], index=described.index, dtype=object)

    def _packed(
        self, tasks: pd.Series, vectors: pd.DataFrame, side: str
    ) -> tuple[pd.Series, pd.Series]:
        """Nameless items are the steps of one clip: a clip each would be slow to store and fit."""
        ids = {}
        for task, part in vectors.groupby(tasks, sort=False):
            content = hashlib.sha256(part.to_numpy().tobytes()).hexdigest()
            key = ids[task] = derived_id("items", task, list(part.columns), content)
            data = StepData({str(name): column.to_numpy() for name, column in part.items()})
            clip = Clip(PACKED[side], str(task), UNKNOWN, len(part), driver=IMPORTED_ITEM, id=key)
            self.needed[key] = clip, data.to_bytes()
        return tasks.map(ids), tasks.groupby(tasks, sort=False).cumcount()


def _clip_name(text: str) -> str:
    """The name that `clips add` gives to the video that the text names."""
    file = _VIDEO_FILE.search(text[-1000:])
    name = file[1] if file else text
    return folder_name(name) if re.search(r"\w", name) else name
