"""What a kind of trial declares about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from study.declarations import columns_naming
from study.records import Trial

if TYPE_CHECKING:
    import pandas as pd

    from study.frames import Frames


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
    # What yields the kind's stages in a visit, as "module:function". It is named and not imported,
    # so that it can stand in the kind's own module or, if it needs the store, in the protocol.
    stages: str
    # Adds the kind's own columns to its data frame.
    derive: Callable[["Frames", "pd.DataFrame"], "pd.DataFrame"] | None = None
    # What a row of the exported table is.
    description: str
    # The exported columns, besides those that every trial has.
    export_columns: tuple[str, ...]
    # Whether each feature's sums over the left and the right segment are exported too.
    exports_features: bool = False
    # The Psych-DS entry of each exported column that `assets/codebook.toml` does not explain.
    codebook: Mapping[str, Mapping[str, str | int]]

    @property
    def name(self) -> str:
        """Of its table, its data frame and its exported file: "ratings"."""
        return self.record.table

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
