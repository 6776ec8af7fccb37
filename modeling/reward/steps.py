"""Fixed functions of a step's raw observation and action, in which a reward is then linear.

Each number observed or acted is an *input*, and two or three adjacent ones may be a *point*. The
functions are each input, its square and its absolute value; the product of each two inputs; the
length of each point, and the distance between each two; and bumps around steps that were seen.
The prior learns which inputs and which kinds of function matter, so there is nothing to tune.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from modeling.errors import ModelError

MAX_INPUTS = 250
OBSERVATION, ACTION = "observation", "action"
# The simulator's own verdict, which people never see.
_NEVER_INPUTS = ("sparse_reward",)
_MOST_FUNCTIONS = 1_400
_MOST_CATEGORIES = 100
_SAMPLED_STEPS = 6_000
_BUMPS = 96
_BUMP_SHARPNESS = 1.5
_MARGIN = 0.25  # Of an input's range. Beyond it the reward is flat, since no answer says more.
# Two points can share their units only if their spreads are within this factor.
_LIKE_SPREADS = 6.0


class FunctionKind(NamedTuple):
    """A kind of function of the `points` that start at two inputs, each `width` inputs wide.

    `share` is how much of the reward's variance it is expected to carry.
    """

    form: str
    share: float
    points: int = 1
    width: int = 1


KINDS = (
    FunctionKind("{0}", 1.0),
    FunctionKind("{0}²", 0.6),
    FunctionKind("|{0}|", 0.6),
    FunctionKind("{0} × {1}", 0.5, points=2),
    FunctionKind("bump {2}", 0.3, points=0),
    *(FunctionKind(f"‖{{0}} and {width - 1} more‖", 0.2, 1, width) for width in (2, 3)),
    FunctionKind("|{0} − {1}|", 0.2, points=2),
    *(FunctionKind(f"‖{{0}} − {{1}} and {width - 1} more‖", 0.2, 2, width) for width in (2, 3)),
)
_BUMP = 4

Observations: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
Steps: TypeAlias = tuple[Observations | None, ArrayLike | None]


class Source(NamedTuple):
    """One named array of each step, `width` numbers wide. One of whole numbers has `categories`.

    It is not `required` if some clips lacked it, as those of another task may.
    """

    name: str
    width: int
    categories: tuple[int, ...]
    required: bool

    @property
    def inputs(self) -> list[str]:
        if self.categories:
            return [f"{self.name}={category}" for category in self.categories]
        name = self.name if self.required else f"{self.name}({self.width})"
        return [f"{name}[{i}]" for i in range(self.width)] if self.width > 1 else [name]


@dataclass(frozen=True, eq=False)
class StepBasis:
    """The functions, as fitted to some rollouts. Each has mean 0 and variance 1 on those.

    `inputs` is (4, inputs): means, standard deviations, and lower and upper bounds. `functions` is
    (functions, 3): an index of `KINDS`, and two inputs or a bump's row in `bumps`. `outputs` is
    (2, functions): means and standard deviations.
    """

    sources: tuple[Source, ...]
    inputs: np.ndarray
    functions: np.ndarray
    bumps: np.ndarray
    outputs: np.ndarray

    @classmethod
    def of(cls, rollouts: Sequence[Steps]) -> "StepBasis":
        named = [_named(*rollout) for rollout in rollouts]
        sources = _sources(named)
        step = max(sum(len(next(iter(each.values()))) for each in named) // _SAMPLED_STEPS, 1)
        rng = np.random.default_rng(0)
        raw = np.concatenate([_inputs(sources, each)[rng.integers(step) :: step] for each in named])
        seen = np.ma.masked_invalid(raw)
        low, high = seen.min(axis=0).filled(0.0), seen.max(axis=0).filled(0.0)
        spreads = np.where(high - low > 1e-9 * np.abs(high), seen.std(axis=0).filled(0.0), 0.0)
        margin = _MARGIN * (high - low)
        inputs = np.array([seen.mean(axis=0).filled(0.0), spreads, low - margin, high + margin])
        if not spreads.any():
            raise ModelError("The observations and actions never change, so they show no reward.")
        standard = _standardised(raw, inputs)
        bumps = standard[rng.choice(len(raw), min(_BUMPS, len(raw)), replace=False)]
        functions = _functions(sources, spreads, len(bumps))
        unscaled = cls(
            sources, inputs, functions, bumps, np.outer([0.0, 1.0], np.ones(len(functions)))
        )
        values = unscaled._of_inputs(raw)
        outputs = np.array([values.mean(axis=0), values.std(axis=0)])
        varies = outputs[1] > 1e-6
        return cls(sources, inputs, functions[varies], bumps, outputs[:, varies])

    @cached_property
    def input_names(self) -> list[str]:
        return [name for source in self.sources for name in source.inputs]

    @cached_property
    def names(self) -> tuple[str, ...]:
        name = dict(enumerate(self.input_names)).get
        return tuple(KINDS[k].form.format(name(i), name(j), i + 1) for k, i, j in self.functions)

    @property
    def uses(self) -> np.ndarray:
        """(functions, inputs): the share that each input has in each function."""
        uses = np.zeros((len(self.functions), self.inputs.shape[1]))
        for own, (kind, *starts) in zip(uses, self.functions, strict=True):
            _, _, points, width = KINDS[kind]
            for start in starts[:points]:
                own[start : start + width] += 1 / (points * width)
        return uses

    def values(
        self,
        observations: Observations | None,
        actions: ArrayLike | None,
        rows: slice = slice(None),
    ) -> np.ndarray:
        """(steps, functions), for these `rows` of the steps."""
        return self._of_inputs(_inputs(self.sources, _named(observations, actions))[rows])

    def as_saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        names = "inputs", "functions", "bumps", "outputs"
        return {"sources": self.sources}, {name: getattr(self, name) for name in names}

    @classmethod
    def from_saved(cls, details: dict[str, Any], arrays: dict[str, np.ndarray]) -> "StepBasis":
        sources = (Source(str(n), int(w), tuple(c), bool(r)) for n, w, c, r in details["sources"])
        basis = cls(tuple(sources), **arrays)
        basis._of_inputs(np.zeros((1, len(basis.input_names))))  # Fails unless the shapes agree.
        return basis

    @cached_property
    def _by_kind(self) -> list[np.ndarray]:
        return [self.functions[self.functions[:, 0] == kind, 1:].T for kind in range(len(KINDS))]

    def _of_inputs(self, raw: np.ndarray) -> np.ndarray:
        means, spreads = self.inputs[:2]
        standard = _standardised(raw, self.inputs)
        spreads = np.where(spreads > 0, spreads, 1.0)
        # Zero often means something, such as rest or no effort, so it is kept where it is in range.
        plain = standard + means / spreads * ((self.inputs[2] <= 0) & (self.inputs[3] >= 0))
        own_units = standard * spreads + means
        (linear, _), (square, _), (absolute, _), product, (bump, _), *others = self._by_kind
        centres = self.bumps[bump]
        distances = (standard**2).sum(axis=1)[:, None] - 2 * standard @ centres.T
        distances += (centres**2).sum(axis=1)
        values = [
            standard[:, linear],
            plain[:, square] ** 2,
            np.abs(plain[:, absolute]),
            plain[:, product[0]] * plain[:, product[1]],
            np.exp(-distances * _BUMP_SHARPNESS / (self.bumps**2).sum(axis=1).mean()),
        ]
        for (_, _, points, width), (first, second) in zip(KINDS[_BUMP + 1 :], others, strict=True):
            squares = np.zeros((len(raw), len(first)))
            for axis in range(width):
                squares += (
                    own_units[:, first + axis] - own_units[:, second + axis] * (points - 1)
                ) ** 2
            values.append(np.sqrt(squares) / spreads[first])
        return (np.hstack(values) - self.outputs[0]) / self.outputs[1]


def has_inputs(observations: Mapping[str, np.ndarray], actions: np.ndarray | None) -> bool:
    return actions is not None or any(name not in _NEVER_INPUTS for name in observations)


def _named(observations: Observations | None, actions: ArrayLike | None) -> dict[str, np.ndarray]:
    given = dict(observations) if isinstance(observations, Mapping) else {OBSERVATION: observations}
    named = {}
    for name, values in {**given, ACTION: actions}.items():
        if values is not None and name not in _NEVER_INPUTS:
            array = np.asarray(values)
            if not array.ndim or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
                raise ModelError(f"{name} must hold finite numbers, with a row for each step.")
            named[name] = array.reshape(len(array), int(np.prod(array.shape[1:])))
    if len({len(values) for values in named.values()}) != 1:
        lengths = ", ".join(f"{name} has {len(values)}" for name, values in named.items())
        raise ModelError(
            f"Observations and actions need a row for each step: {lengths or 'there are none'}."
        )
    return named


def _sources(rollouts: Sequence[Mapping[str, np.ndarray]]) -> tuple[Source, ...]:
    arrays: dict[tuple[str, int], list[np.ndarray]] = {}
    for rollout in rollouts:
        for name, values in rollout.items():
            arrays.setdefault((name, values.shape[1]), []).append(values)
    sources = []
    for (name, width), each in sorted(arrays.items()):
        categories: tuple[int, ...] = ()
        if width == 1 and all(values.dtype.kind in "iu" for values in each):
            distinct = np.unique(np.concatenate(each))
            categories = tuple(distinct.tolist()) if len(distinct) <= _MOST_CATEGORIES else ()
        sources.append(Source(name, width, categories, len(each) == len(rollouts)))
    if (count := sum(len(source.categories) or source.width for source in sources)) > MAX_INPUTS:
        raise ModelError(
            f"A step has {count:,} numbers; the limit is {MAX_INPUTS}. Give the clips features, "
            "such as an image's embedding."
        )
    return tuple(sources)


def _inputs(sources: Sequence[Source], named: Mapping[str, np.ndarray]) -> np.ndarray:
    """(steps, inputs), with NaN for what these steps lack."""
    steps, columns = len(next(iter(named.values()))), []
    for source in sources:
        values = named.get(source.name)
        if values is not None and values.shape[1] == source.width:
            columns.append(values == source.categories if source.categories else values)
            continue
        widths = [other.width for other in sources if other.name == source.name]
        if source.required or (values is not None and values.shape[1] not in widths):
            given = "none" if values is None else values.shape[1]
            raise ModelError(
                f"The reward takes {source.width} numbers a step in {source.name!r}, but was given "
                f"{given}. Each array needs a row for each step, even for one step."
            )
        columns.append(np.full((steps, len(source.inputs)), np.nan))
    return np.hstack(columns, dtype=float)


def _standardised(raw: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    means, spreads, low, high = inputs
    return np.nan_to_num((raw.clip(low, high) - means) / np.where(spreads > 0, spreads, np.inf))


def _functions(sources: Sequence[Source], spreads: np.ndarray, bumps: int) -> np.ndarray:
    """Where there is no room for all of a kind, those of the narrowest arrays come first."""
    widths = [len(source.inputs) for source in sources]
    source_of, breadth = np.repeat(np.arange(len(sources)), widths), np.repeat(widths, widths)
    is_number = np.array([not source.categories for source in sources])[source_of] & (spreads > 0)
    is_observed = np.array([source.name != ACTION for source in sources])[source_of]
    every, numbers = np.flatnonzero(spreads > 0), np.flatnonzero(is_number)
    candidates: list[Sequence | np.ndarray] = [
        every,
        numbers,
        numbers,
        list(combinations(every, 2)),
        range(bumps),
    ]
    for _, _, points, width in KINDS[_BUMP + 1 :]:
        runs = {i: slice(i, i + width) for i in numbers if i + width <= len(spreads)}
        sizes = {i: spreads[run].mean() for i, run in runs.items() if not np.ptp(source_of[run])}
        pairs = [
            (i, j)
            for i, j in combinations([i for i in sizes if is_observed[i]], 2)
            if j - i >= width and 1 / _LIKE_SPREADS < sizes[i] / sizes[j] < _LIKE_SPREADS
        ]
        candidates.append(list(sizes) if points == 1 else pairs)
    found, room = {}, _MOST_FUNCTIONS
    # Single inputs all have their place. The other kinds share what is left, the smallest first.
    for done, kind in enumerate(
        np.argsort([len(each) * (k > 2) for k, each in enumerate(candidates)], kind="stable")
    ):
        own = np.array(candidates[kind], dtype=int).reshape(-1, max(KINDS[kind].points, 1))[
            :, [0, -1]
        ]
        if KINDS[kind].points == 2:
            own = own[np.argsort(breadth[own].sum(axis=1), kind="stable")]
        own = own[: len(own) if kind <= 2 else room // (len(KINDS) - done)]
        found[kind], room = np.c_[np.full(len(own), kind), own], room - len(own)
    return np.concatenate([found[kind] for kind in range(len(KINDS))])
