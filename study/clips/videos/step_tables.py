"""Reading the table of rewards and features that goes with a video."""

import re
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from pathlib import Path

import numpy as np

from study.errors import StudyError
from study.plurals import listing
from study.tables.reading.options import NO_OPTIONS, TableOptions, flag
from study.tables.reading.reader import read_table
from study.tables.reading.table import Table


class Role(StrEnum):
    """What a column of a step table becomes, in the words that a researcher is told."""

    REWARD = "the reward"
    FEATURE = "a feature"
    STEP = "the step's number"
    TIME_S = "the time, in seconds"
    TIME_MS = "the time, in milliseconds"
    TERMINATED = "whether the episode ends"
    EPISODE = "left out: the episode's number"
    COUNTER = "left out: a counter or a clock"
    END_MARK = "left out: a mark of the start or end"
    OTHER_REWARD = "left out: the reward again, or its total"
    NO_NUMBERS = "left out: it has no single numbers"
    IGNORED = "left out, as asked"


# The roles that one column has, under the name that `--column` gives them, and their other names.
_NAMED = {
    Role.REWARD: ("reward", "rewards", "next_reward", "true_reward", "env_reward", "rew"),
    Role.TIME_S: ("time_s", "time", "seconds", "time_sec", "time_seconds", "timestamp", "t"),
    Role.TIME_MS: ("time_ms", "t_ms", "ms", "milliseconds", "timestamp_ms"),
    Role.STEP: ("step", "frame", "timestep", "time_step", "steps", "frame_index", "frame_number"),
    Role.TERMINATED: ("terminated", "terminal", "is_terminal", "terminations"),
    Role.EPISODE: ("episode", "episode_index", "episode_id", "episode_number", "ep"),
}
COLUMN_NAMES = {names[0]: role for role, names in _NAMED.items()}
_EXPECTED = "|".join(chain(*_NAMED.values()))
_LEFT_OUT = {
    Role.OTHER_REWARD: r"(episode_|total_|cum_|cumulative_)(rewards?|returns?)|returns?",
    Role.END_MARK: r"(next_)?(dones?|truncated|truncations)|is_first|is_last",
    Role.COUNTER: r"index|unnamed_\d+",
}
# `task_index` counts, but `comfort_index` and `cost_per_step` may not: the values decide.
_MAY_COUNT = re.compile(
    r"(\w+_)?(?<!per_)(index|idx|id|i|n|no|nr|num|number|steps?|timesteps?|frames?|ticks?|row"
    r"|sample|episode|trial|run|seed|iter|iteration|epoch|counter)|(step|frame)_count"
)


@dataclass(frozen=True)
class StepTable:
    """A table of one episode. `columns` are `reward` and the features, with a number a row.

    `roles` is by the file's own headings.
    """

    path: Path
    columns: dict[str, np.ndarray]
    times_s: np.ndarray | None
    terminated: bool | None
    roles: dict[str, Role]
    notes: list[str]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


def read_step_table(path: Path, options: TableOptions = NO_OPTIONS) -> StepTable:
    """Any column of numbers with no other role is a feature, as is one that `options` so names."""
    return _step_table(_read(path, options))


def preview_roles(path: Path, options: TableOptions) -> tuple[dict[str, Role | str], str]:
    """Each heading's role, and why the table is refused, if it is: the headings may still help."""
    roles: dict[str, Role | str] = {}
    try:
        table = _read(path, options)
        roles |= dict.fromkeys(table.headings.values(), "")
        roles |= {table.headings[key]: role for key, role in _roles(table).items()}
        _step_table(table)
    except StudyError as error:
        return roles, str(error)
    return roles, ""


def _read(path: Path, options: TableOptions) -> Table:
    table = read_table(path, _EXPECTED, options)
    table.replace_words(options.labels)
    return table


def _step_table(table: Table) -> StepTable:
    path, roles = table.path, _roles(table)
    column_of = {role: key for key, role in roles.items()}
    _require_one_episode(table, column_of.get(Role.EPISODE), column_of.get(Role.STEP))
    columns = {
        "reward" if role is Role.REWARD else key: table.numbers(key, required=True).to_numpy()
        for key, role in roles.items()
        if role in (Role.REWARD, Role.FEATURE)
    }
    if not columns or not len(table):
        raise StudyError(f"{path}: has no rewards and no features.")
    return StepTable(
        path,
        columns,
        _times_s(table, column_of),
        _terminated(table, column_of.get(Role.TERMINATED)),
        {table.headings[key]: role for key, role in roles.items()},
        table.notes,
    )


def _roles(table: Table) -> dict[str, Role]:
    roles = {key: COLUMN_NAMES.get(key, Role.FEATURE) for key in table.chosen if key in table}
    for key, column in table.columns.items():
        if column.twin:
            table.text(key)  # Refuses two columns of one name.
        if key.startswith(" "):
            roles[key] = Role.IGNORED
    if "t" in table and "t" not in roles and _counts(table, "t", by=1):
        roles["t"] = Role.COUNTER  # Reinforcement learning's t, and not a time.
    for role, names in _NAMED.items():
        found = [key for key in dict.fromkeys(map(table.find, names)) if key and key not in roles]
        if found and role not in roles.values() and names[0] not in table.chosen:
            is_read = role in (Role.REWARD, Role.TIME_S, Role.TIME_MS)
            rivals = found if is_read else []
            roles[table.find(names[0], *rivals) or found[0]] = role  # `find` refuses to guess.
        spare = {Role.REWARD: Role.OTHER_REWARD, Role.TERMINATED: Role.END_MARK}
        roles = dict.fromkeys(found, spare.get(role, Role.COUNTER)) | roles
    return {key: roles.get(key) or _plain_role(table, key) for key in table.columns}


def _plain_role(table: Table, key: str) -> Role:
    for role, pattern in _LEFT_OUT.items():
        if re.fullmatch(pattern, key):
            return role
    if not table.text(key).dropna().str.match(r"[^\w\[{]*\d").any():
        return Role.NO_NUMBERS
    return Role.COUNTER if _MAY_COUNT.fullmatch(key) and _counts(table, key) else Role.FEATURE


def _counts(table: Table, key: str, by: int | None = None) -> bool:
    """Whether a column has whole numbers that stay the same or rise evenly."""
    if not table.text(key).dropna().str.fullmatch(r"\d+([.,]0+)?").all():
        return False
    rises = set(np.diff(table.numbers(key).dropna()))
    return rises <= {by} if by else len(rises) <= 1 and min(rises, default=0) >= 0


def _require_one_episode(table: Table, episode: str | None, step: str | None) -> None:
    if episode and len(numbers := table.text(episode).dropna().unique()) > 1:
        raise StudyError(
            f"{table.path}: holds the episodes {listing(numbers, 4)}. Pick this video's, as in "
            f"{flag('where', table.headings[episode], numbers[0])}."
        )
    if step:
        counts = table.whole_numbers(step, required=True).astype(int)
        table.refuse(counts.diff().fillna(1) != 1, step, "is out of turn: count by ones")


def _times_s(table: Table, column_of: dict[Role, str]) -> np.ndarray | None:
    clock = column_of.get(Role.TIME_S) or column_of.get(Role.TIME_MS)
    if clock is None or len(table) < 2:
        return None
    times = table.numbers(clock, required=True)
    table.refuse(times.diff() <= 0, clock, "is not later than the row above")
    return times.to_numpy() / (1 if Role.TIME_S in column_of else 1000)


def _terminated(table: Table, column: str | None) -> bool | None:
    last = table.truths(column).tail(1).dropna()
    return bool(last.iloc[0]) if len(last) else None
