"""The settings as the window lists them, from their declarations."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from study.design.settings import Settings

# The window shows these lengths in seconds, whichever way the file counts them.
STEPS_OF = {
    "ratings.window_s": "ratings.window_steps",
    "comparisons.segment_s": "comparisons.segment_steps",
}
# A setting, and the one that leaves it without effect when that has this value.
IDLE_WHEN = {
    "ratings.window_s": ("ratings.whole_clips", True),
    "ratings.max_windows": ("ratings.whole_clips", True),
    "comparisons.segment_s": ("comparisons.whole_clips", True),
    "comparisons.random_share": ("comparisons.active", False),
}
# Where a declaration speaks of how the file is written, or in other words than the outline's.
_TITLES = {
    "visit": "Trials",
    "ratings.rollouts": "Clips",
    "ratings.max_windows": "Most windows",
    "comparisons.count": "Pairs",
}
_DESCRIPTIONS = {
    "ratings.rollouts": "How many each person rates, over all agents.",
    "ratings.max_windows": "End a clip after this many. 0 plays it to its end.",
    "ratings.agents": "To rate only some of the agents that Trials shows, tick them.",
    "ratings.window_s": "Seconds between two prompts.",
    "comparisons.segment_s": "Seconds shown of each clip.",
    "visit.questionnaire": "Show the outline's questions and pages of text.",
    "visit.block_order": "Whether ratings or comparisons come first, or each for half the people.",
    "ratings.conditions": "Paused stops the robot during a prompt, and unpaused keeps it moving. "
    "Tick both to assign people to them in balance.",
    "analysis.main_outcome": "Chosen beforehand: the ratings, the comparisons or a scale.",
}
_SELDOM_SET = ("visit.clips", "visit.delete_abandoned", "ratings.agents")


def _fields_of(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from _fields_of(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


FIELDS = dict(_fields_of(Settings))


def keys_in(section: str) -> list[str]:
    """The settings of a section that have a control of their own."""
    elsewhere = ("factors", "languages", *STEPS_OF.values())
    keys = [key for key in FIELDS if key.rpartition(".")[0] == section and key not in elsewhere]
    return sorted(keys, key=lambda key: key in _SELDOM_SET)


def default_of(field: FieldInfo) -> Any:
    """As a file would hold it. A field that must be given starts empty."""
    default = "" if field.is_required() else field.get_default(call_default_factory=True)
    return list(default) if isinstance(default, tuple) else default


def description_of(key: str) -> str:
    declared = (FIELDS[key].description or "").replace("none is named", "none is ticked")
    return _DESCRIPTIONS.get(key, declared)


def title_of(key: str) -> str:
    return _TITLES.get(key) or str(FIELDS[key].title)


def full_title(key: str) -> str:
    """Such as "Ratings › Timeout (s)"."""
    section = key.rpartition(".")[0]
    heading = _TITLES.get(section) or (section and Settings.model_fields[section].title)
    return f"{heading or 'Study'} › {title_of(key)}"


def with_titles(message: str) -> str:
    """The message with each setting under the name that the window gives it."""
    return re.sub(
        r"\b[a-z]+\.[a-z_]+\b",
        lambda key: f"“{full_title(key[0])}”" if key[0] in FIELDS else key[0],
        message,
    )
