"""Conditions: the groups that people are assigned to, and what each changes."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator

from study.design.tomlfiles import Section, flatten

# A visit's condition is one condition of each factor, with this between their names.
SEPARATOR = " / "
# The factor that `ratings.conditions` makes.
PAUSING = "pausing"


class Condition(Section):
    """One level of a factor. Pages name it to be shown in it alone."""

    name: str = Field(min_length=1, title="Name", description="Its name in results and exports.")
    settings: dict[str, Any] = Field(
        default_factory=dict,
        title="Settings",
        description="The settings that differ here, by dotted key, such as ratings.timeout_s.",
    )
    wording: dict[str, Any] = Field(
        default_factory=dict,
        title="Wording",
        description="The texts that differ here, by dotted key, such as ratings.prompt.",
    )

    @field_validator("name")
    @classmethod
    def _can_be_joined(cls, name: str) -> str:
        if SEPARATOR in f" {name} " or name != name.strip():
            raise ValueError(f"cannot hold {SEPARATOR!r}, or begin or end with a space")
        return name

    @field_validator("settings", "wording")
    @classmethod
    def _by_dotted_key(cls, changes: Mapping[str, Any]) -> dict[str, Any]:
        return flatten(changes)


class Factor(Section):
    """Conditions of which each person gets one. Several factors cross."""

    name: str = Field(min_length=1, title="Name", description="What its conditions differ in.")
    conditions: tuple[Condition, ...] = Field(min_length=1, title="Conditions")
