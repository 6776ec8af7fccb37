"""What a kind of trial declares about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, get_type_hints

from study.declarations import columns, columns_naming
from study.records import Trial

if TYPE_CHECKING:
    import pandas as pd

    from study.design.settings import Settings
    from study.frames import Frames

# Data frames and exports give every trial these, and would write over a field of the same name.
_ADDED_COLUMNS = (
    *("participant", "task", "condition", "timed_out", "left_out"),
    *("answer_id", "visit_status", "simulated"),
)


@dataclass(frozen=True, kw_only=True)
class TrialKind:
    """A kind of trial. Storing, merging, erasing, checking and exporting follow from it.

    The kiosk imports every kind, so a kind's module imports pandas for annotations only.
    """

    record: type[Trial]
    # One such trial, in words: "rating".
    noun: str
    # The column that holds the answer, and is missing unless the trial was answered.
    answer: str
    # The column that holds the seconds taken to answer.
    seconds: str
    # The column that says how many answers a row stands for, if that can be more than one.
    count: str | None = None
    # The setting that is 0 if the kind is not asked: "ratings.rollouts". With none, it always is.
    setting: str | None = None
    # What yields the kind's stages in a visit, as "module:function". It is named and not imported,
    # so that it can stand in the kind's own module or, if it needs the store, in the protocol.
    stages: str
    # Adds the kind's own columns to its data frame.
    derive: Callable[["Frames", "pd.DataFrame"], "pd.DataFrame"] | None = None
    # What a row of the exported table is.
    description: str
    # The columns that lead the exported table, derived ones among them. The other fields follow.
    export_columns: tuple[str, ...] = ()
    # Whether each feature's sums over the left and the right segment are exported too.
    exports_features: bool = False
    # The Psych-DS entry of each of its own columns, but for those that name a clip.
    codebook: Mapping[str, Mapping[str, str | int]]

    def __post_init__(self) -> None:
        clips = self.clip_columns
        if not clips or not all(name == "clip" or name.endswith("_clip") for name in clips):
            raise TypeError(f"{self.name}: needs `ClipId` fields, each named clip or SIDE_clip.")
        taken = {*_ADDED_COLUMNS, *self.agent_columns.values(), *self.name_columns.values()}
        for name in self.own_columns:
            if name in taken or (name == "count" and name != self.count):
                raise TypeError(f"{self.name}.{name}: means something else in tables. Rename it.")

    def is_asked(self, settings: "Settings") -> bool:
        return self.setting is None or bool(attrgetter(self.setting)(settings))

    @property
    def name(self) -> str:
        """Of its table, its data frame and its exported file: "ratings"."""
        return self.record.table

    @property
    def own_columns(self) -> tuple[str, ...]:
        """The record's fields, less those that every trial has."""
        return tuple(name for name in columns(self.record) if name not in columns(Trial))

    @property
    def free_text_columns(self) -> tuple[str, ...]:
        """Its own fields of plain `str`, which may say anything, and so are never published."""
        hints = get_type_hints(self.record, include_extras=True)
        return tuple(name for name in self.own_columns if hints[name] in (str, str | None))

    @property
    def clip_columns(self) -> tuple[str, ...]:
        """The record's `ClipId` fields, each named `clip` or `SIDE_clip`."""
        return columns_naming(self.record, "clips")

    @property
    def agent_columns(self) -> dict[str, str]:
        """For each of `clip_columns`, the frame's column that holds that clip's agent."""
        return {column: column.removesuffix("clip") + "agent" for column in self.clip_columns}

    @property
    def name_columns(self) -> dict[str, str]:
        """For each of `clip_columns`, the exported column that holds that clip's name."""
        return {
            column: "clip_name" if column == "clip" else column.removesuffix("_clip")
            for column in self.clip_columns
        }
