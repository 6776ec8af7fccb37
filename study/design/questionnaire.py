"""`questionnaire.toml`: the items that people answer, and the pages that place them in a visit."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from assets import ASSETS
from study.design.questions import Item
from study.design.tomlfiles import Section, read_toml, validate

BUNDLED_QUESTIONNAIRE = ASSETS / "questionnaire.toml"


class When(StrEnum):
    """The places in a visit where a page can stand."""

    BEFORE = "before"
    AFTER_CLIP = "after_clip"
    AFTER_AGENT = "after_agent"
    END = "end"


class Page(Section):
    """A page of text, of questions, or of both."""

    id: str = Field(min_length=1, title="Id", description="Names the page in translations.")
    when: When = Field(
        When.BEFORE,
        title="When",
        description="Before the trials, after each rated clip, after each agent's, or at the end.",
    )
    title: str = Field("", title="Title", description="Optional.")
    text: str = Field("", title="Text", description="What people read. Optional above questions.")
    items: tuple[str, ...] = Field((), title="Questions", description="The ids of its items.")
    conditions: tuple[str, ...] = Field(
        (), title="Conditions", description="Who sees it. If none is named, everybody does."
    )

    @model_validator(mode="after")
    def _shows_something(self) -> Self:
        if not (self.text.strip() or self.items):
            raise ValueError("needs a `text`, or `items` to ask")
        return self


class Questionnaire(Section):
    """The items and the pages. An item on no page is asked first, on a page of its own."""

    items: tuple[Item, ...] = ()
    pages: tuple[Page, ...] = ()

    @model_validator(mode="after")
    def _ids_are_sound(self) -> Self:
        for name, entries in (("items", self.items), ("pages", self.pages)):
            for shared, count in Counter(entry.id.casefold() for entry in entries).items():
                if count > 1:
                    raise ValueError(f"{count} {name} have the id {shared!r}; give each its own")
        known = {item.id for item in self.items}
        for page in self.pages:
            if unknown := [item for item in page.items if item not in known]:
                raise ValueError(f"the page {page.id!r} asks {unknown[0]!r}, which is no item's id")
        return self

    def all_pages(self) -> list[Page]:
        """Every page of any condition, with one made up for each item that is on none."""
        placed = {item for page in self.pages for item in page.items}
        loose = [item.id for item in self.items if item.id not in placed]
        return [*(Page(id=f"item {item}", items=(item,)) for item in loose), *self.pages]

    def asked_before(self) -> list[Item]:
        """The items that are asked before the trials."""
        ids = {item for page in self.all_pages() if page.when == When.BEFORE for item in page.items}
        return [item for item in self.items if item.id in ids]


def read_questionnaire(path: Path = BUNDLED_QUESTIONNAIRE) -> Questionnaire:
    return validate(Questionnaire, read_toml(path), path)
