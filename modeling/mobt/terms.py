"""What a reward is a weighted sum of, and how each term is read from a table or from arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import scipy
from numpy.typing import ArrayLike

from modeling.errors import ModelError

if TYPE_CHECKING:
    import pandas as pd

MAX_FEATURES = 1_000
MAX_ITEMS = 10_000
SIDES = ("left", "right")
LENGTH, ENDING = "length", "ending"
# After `left_` and `right_`, these describe a clip, and are not its features.
NOT_FEATURES = frozenset(("clip", "agent", "start", "stop", "terminated"))
# A difference this small beside the values subtracted is their rounding error.
_ROUNDING = 1e-12
_REPEATS = 3  # Items repeat if each is shown this often, on average.

Differences: TypeAlias = "np.ndarray | scipy.sparse.csr_array"


@dataclass(frozen=True)
class Terms:
    """The columns of φ, in order: an indicator for each item, the features, and the extras.

    The extras are `LENGTH`, a clip's steps, and `ENDING`, whether its episode ends in it. With
    items, φ is sparse.
    """

    items: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.items) > MAX_ITEMS:
            raise ModelError(f"There are {len(self.items):,} items; the limit is {MAX_ITEMS:,}.")

    def __len__(self) -> int:
        return len(self.items) + len(self.features) + len(self.extras)

    @property
    def names(self) -> tuple[str, ...]:
        """Those of a model's `weights`: the extras stay apart."""
        return self.items + self.features

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Each column's kind and name, since a feature may be called `length` too."""
        kinds = {"item": self.items, "feature": self.features, "extra": self.extras}
        return [(kind, name) for kind, names in kinds.items() for name in names]

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, features: Sequence[str] | None = None) -> Terms:
        """The terms that a comparisons table calls for.

        Features describe the items, and stand in for them. Where one item comes with different
        features, as a team does at home and away, they cannot, and it has a utility beside them.
        """
        features = tuple(feature_columns(frame) if features is None else features)
        check_width(len(features))
        if features and not _features_vary_within_items(frame, features):
            terms, sides = cls(features=features), [side_of(frame, side) for side in SIDES]
            return terms.with_extras(dense(terms.differences(frame)), *sides)
        return cls(item_names([side_of(frame, side) for side in SIDES]), features)

    def with_extras(self, known: np.ndarray, left: pd.DataFrame, right: pd.DataFrame) -> Terms:
        """With each extra in which two sides differ, unless their `known` differences hold it."""
        terms = self
        for name in LENGTH, ENDING:
            lead = extra_of(left, name) - extra_of(right, name)
            if lead.any() and not _follows_from(known, lead):
                terms, known = replace(terms, extras=(*terms.extras, name)), np.c_[known, lead]
        return terms

    def differences(self, frame: pd.DataFrame) -> Differences:
        """φ(left) − φ(right) for each row of a comparisons table."""
        needed = [f"{side}_{name}" for side in SIDES for name in self.features]
        require_columns(frame, needed if self.features else SIDES * bool(self.items))
        return subtract(*(self.values(side_of(frame, side), f"{side} features") for side in SIDES))

    def values(self, shown: pd.DataFrame, what: str = "features") -> Differences:
        """φ for each row of a table such as `side_of` gives."""
        features = numbers(shown[[f"_{name}" for name in self.features]], what)
        others = np.column_stack([features, *(extra_of(shown, name) for name in self.extras)])
        return self.beside_items(shown.get("item"), others, shown.get("task"))

    def beside_items(
        self, names: ArrayLike | None, others: np.ndarray, tasks: ArrayLike | None = None
    ) -> Differences:
        """φ from the items' names and the other columns. Beside features, a new item is average."""
        if not self.items:
            return others
        position = {name: index for index, name in enumerate(self.items)}
        given = [] if names is None else texts(names)
        found = np.array([position.get(name, -1) for name in given], dtype=int)
        if tasks is not None and names is not None:
            in_tasks = zip(given, np.asarray(tasks, dtype=object), found, strict=True)
            found = np.array([position.get(_with_task(n, t), at) for n, t, at in in_tasks], int)
        if not self.features and (found < 0).any():
            raise ModelError(f"The item {given[found.argmin()]!r} is not one that the model knows.")
        (rows,) = np.nonzero(found >= 0)
        shape = len(others), len(self.items)
        indicators = scipy.sparse.csr_array((np.ones(len(rows)), (rows, found[rows])), shape=shape)
        return scipy.sparse.csr_array(
            scipy.sparse.hstack([indicators, scipy.sparse.csr_array(others)])
        )

    def differences_of(
        self,
        left: ArrayLike | pd.DataFrame,
        right: ArrayLike | None,
        lengths: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> Differences:
        """φ(left) − φ(right), from a whole table in `left`, or from the two sides.

        The sides are features (rows, features) or, where there are none, items' names. They are
        taken to be equally long, unless `lengths` gives the steps of each.
        """
        if right is None:
            return self.differences(as_frame(left))
        if not self.features:
            first, second = texts(left), texts(right)
            if len(first) != len(second):
                raise ModelError(
                    f"There are {len(first)} items on the left and {len(second)} on the right."
                )
            nothing = np.zeros((len(first), len(self.extras)))
            return subtract(self.beside_items(first, nothing), self.beside_items(second, nothing))
        features = feature_differences(*(in_order(side, self.features) for side in (left, right)))
        if features.shape[1] != len(self.features):
            raise ModelError(
                f"The model has {len(self.features)} features, not {features.shape[1]}."
            )
        extras = np.zeros((len(features), len(self.extras)))
        if lengths is not None and LENGTH in self.extras:
            extras[:, 0] = numbers(lengths[0], "lengths") - numbers(lengths[1], "lengths")
        return self.beside_items(None, np.hstack([features, extras]))


def check_width(features: int) -> None:
    if features > MAX_FEATURES:
        raise ModelError(f"There are {features:,} features; the limit is {MAX_FEATURES:,}.")


def feature_columns(frame: pd.DataFrame) -> list[str]:
    """Each X of a table's `left_X` and `right_X`. `left_out` alone is a reason, not a feature."""
    sided = (str(column).partition("_") for column in frame.columns)
    names = dict.fromkeys(name for side, _, name in sided if name and side in SIDES)
    if "right_out" not in frame.columns:
        names.pop("out", None)
    described = NOT_FEATURES if {"left", "left_clip"} & set(frame.columns) else ()
    return [name for name in names if name not in described]


def side_of(frame: pd.DataFrame, side: str) -> pd.DataFrame:
    """What one side showed: `item`, `task`, and each `left_X` or `right_X` as `_X`."""
    names = {c: str(c).removeprefix(side) for c in frame.columns if str(c).startswith(f"{side}_")}
    names |= {old: new for old, new in ((side, "item"), ("task", "task")) if old in frame.columns}
    return frame[list(names)].rename(columns=names)


def extra_of(shown: pd.DataFrame, name: str) -> np.ndarray:
    """A table that does not tell an extra has it equal in every row."""
    needed = ["_stop", "_start"] if name == LENGTH else ["_terminated"]
    if "item" not in shown or not all(column in shown for column in needed):
        return np.zeros(len(shown))
    values = shown[needed].astype("Float64").fillna(0.0).to_numpy(dtype=float)
    return values[:, 0] - values[:, 1:].sum(axis=1)


def item_names(shown: Iterable[pd.DataFrame]) -> tuple[str, ...]:
    """The distinct items, in order. A name that is used in several tasks is an item in each."""
    tasks: dict[str, set[object]] = {}
    for part in shown:
        if "item" not in part:
            raise ModelError("The comparisons have no column 'left', 'right'.")
        own = (
            part["task"].astype(object).fillna("").tolist() if "task" in part else [""] * len(part)
        )
        for name, task in set(zip(texts(part["item"]), own, strict=True)):
            tasks.setdefault(name, set()).add(task)
    return tuple(
        sorted(
            _with_task(name, task) if len(used) > 1 else name
            for name, used in tasks.items()
            for task in used
        )
    )


def dense(values: Differences) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def subtract(left: Differences, right: Differences) -> Differences:
    if not isinstance(left, np.ndarray) or not isinstance(right, np.ndarray):
        return scipy.sparse.csr_array(left - right)
    differences = left - right
    differences[np.abs(differences) <= _ROUNDING * np.abs(left)] = 0.0
    return differences


def feature_differences(left: ArrayLike, right: ArrayLike) -> np.ndarray:
    first, second = numbers(left, "left features"), numbers(right, "right features")
    if first.ndim != 2 or first.shape != second.shape or not first.shape[1]:
        raise ModelError(
            f"Both sides must be (rows, features), not {first.shape} and {second.shape}."
        )
    return np.asarray(subtract(first, second))


def in_order(values: ArrayLike, features: Sequence[str]) -> ArrayLike:
    """Values that have names (a data frame, a series or a dict), in the order of `features`."""
    items = getattr(values, "items", None)
    named = {key: column for key, column in (items() if items else ()) if isinstance(key, str)}
    if not named:
        return values
    if missing := [name for name in features if name not in named]:
        raise ModelError(
            f"The features have names, and {', '.join(map(repr, missing[:5]))} is not among them. "
            "Rename them, or give a plain array in the model's order."
        )
    return np.stack([np.asarray(named[name]) for name in features], axis=-1)


def as_frame(source: object) -> pd.DataFrame:
    import pandas as pd

    if not isinstance(source, pd.DataFrame):
        raise ModelError(
            "Give a comparisons table as a data frame, or both sides as arrays. To fit arrays, "
            "use `Comparisons.of_features(left, right, outcomes)`."
        )
    return source


def require_columns(frame: pd.DataFrame, names: Iterable[str]) -> None:
    if missing := [name for name in names if name not in frame.columns]:
        raise ModelError(f"The comparisons have no column {', '.join(map(repr, missing[:5]))}.")


def texts(values: ArrayLike) -> list[str]:
    given = np.asarray(values, dtype=object).ravel().tolist()
    names = list(map(str, given))
    for row, name in enumerate(names):
        if name in ("None", "nan", "<NA>") and not isinstance(given[row], str):
            raise ModelError(f"Row {row + 1}: an item's name is missing.")
    return names


def numbers(values: ArrayLike, what: str) -> np.ndarray:
    try:
        found = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ModelError(f"The {what} must be numbers ({error}).") from error
    if len(bad := np.argwhere(~np.isfinite(np.atleast_1d(found)))):
        raise ModelError(f"Row {bad[0][0] + 1}: one of the {what} is missing or infinite.")
    return found


def _with_task(name: str, task: object) -> str:
    return f"{name} ({task})" if task else name


def _features_vary_within_items(frame: pd.DataFrame, features: Sequence[str]) -> bool:
    """A stretch of a clip is an item of its own here, since its features are its own."""
    import pandas as pd

    if not all(side in frame.columns for side in SIDES):
        return False
    shown = pd.concat([side_of(frame, side) for side in SIDES])
    keys = [key for key in ("item", "task", "_start", "_stop") if key in shown]
    items = len(shown[keys].drop_duplicates())
    variants = len(shown.filter([*keys, *(f"_{name}" for name in features)]).drop_duplicates())
    showings = 2 * frame["count"].sum() if "count" in frame else len(shown)
    return variants > items and items <= min(showings / _REPEATS, MAX_ITEMS)


def _follows_from(columns: np.ndarray, target: np.ndarray) -> bool:
    """With no more rows than columns anything would, so that does not count."""
    if len(columns) <= columns.shape[1] or not columns.any():
        return False
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)
    residual = target - scaled @ np.linalg.lstsq(scaled, target)[0]
    return bool(np.linalg.norm(residual) < 1e-6 * np.linalg.norm(target))
