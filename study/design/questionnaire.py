"""`questionnaire.toml`: the items that people answer about themselves."""

from collections import Counter
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from assets import ASSETS
from study.design.tomlfiles import Section, read_toml, validate

BUNDLED_QUESTIONNAIRE = ASSETS / "questionnaire.toml"


class Item(Section):
    """An answer is the number of its option, from 1. `trait` divides a domain further."""

    id: str = Field(min_length=1)
    domain: str = Field(min_length=1)
    text: str = Field(min_length=1)
    options: tuple[str, ...] = Field(min_length=2, max_length=11)
    reversed: bool = False
    trait: str = ""

    def score(self, value: int) -> int:
        """The answer turned so that more always means more of the construct."""
        return len(self.options) + 1 - value if self.reversed else value


class Questionnaire(Section):
    items: tuple[Item, ...] = ()

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        for item_id, count in Counter(item.id.casefold() for item in self.items).items():
            if count > 1:
                raise ValueError(f"{count} items have the id {item_id!r}; give each its own")
        return self


def read_questionnaire(path: Path = BUNDLED_QUESTIONNAIRE) -> Questionnaire:
    return validate(Questionnaire, read_toml(path), path)
