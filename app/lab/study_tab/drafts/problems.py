"""Mistakes in a design, put in plain words and placed where they can be mended."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from pydantic import BaseModel

from app.lab.study_tab.drafts.fields import FIELDS, with_titles
from study.design.design import SETTINGS_FILE
from study.design.tomlfiles import Mistake

# What a validator says to someone who writes the file, and what to say beside a control.
_REWORDED = {
    r"needs (\d+) to (\d+) `options`.*": r"Write \1 to \2 answers, one on each line.",
    r"each of its `options`.*": "Each answer needs words of its own, with no empty line between.",
    r"needs two `ends`.*": "Write a word for each end.",
    r"a check needs its right answer.*": "Say which answers are right.",
    r"`right` names (.*), which.*": r"\1 is no longer one of the answers. Untick it.",
    r"`right_range` needs .*, (from .*)": r"Give the lowest and the highest that pass, \1",
    r"needs a `text`.*": "Write the page's text, or add a question to it.",
    r"must be given\.|must not be empty\.": "This cannot be empty.",
    r".*at least 1 item.*": "At least one is needed.",
    r"(should be a (whole )?number), not ''\.": r"\1.",
    r"is empty\. Write.*|should be text in quotes.*": "This cannot be empty.",
    r"study\.toml has (no condition .*?\.) It has.*": r"The study has \1 Untick it.",
    r"the item .* is asked twice.*": "This question is asked twice in one part of the visit.",
}


class Part(Enum):
    """What a problem is in. Only a file's own text can mend one in `FILE`."""

    SETTINGS = auto()
    ITEM = auto()
    PAGE = auto()
    CONDITION = auto()
    WORDING = auto()
    FILE = auto()


@dataclass(frozen=True)
class Problem:
    """A mistake for the researcher to mend.

    `name` is that of the item, page, condition or file, and `field` the key of its control.
    """

    part: Part
    name: str
    field: str
    text: str


def in_plain_words(fix: str, model: type[BaseModel] | None = None) -> str:
    for pattern, words in _REWORDED.items():
        if match := re.fullmatch(pattern, fix, re.DOTALL):
            fix = match.expand(words)
            break
    for name, field in model.model_fields.items() if model else ():
        fix = fix.replace(f"`{name}`", f"“{field.title}”")
    fix = with_titles(fix)
    return fix[:1].upper() + fix[1:]


def entry_problem(part: Part, name: str, model: type[BaseModel], mistake: Mistake) -> Problem:
    """A mistake in an item or a page. One about several fields stands at the first of them."""
    named = [word for word in re.findall(r"`(\w+)`", mistake.fix) if word in model.model_fields]
    field = mistake.key.partition(".")[0] or next(iter(named), "text")
    blank = mistake == Mistake("text", "must not be empty.")
    words = "Write the question." if blank else in_plain_words(mistake.fix, model)
    return Problem(part, name, field, words)


def settings_problem(mistake: Mistake, conditions: Iterable[str]) -> Problem:
    said = f"{mistake.key}: {mistake.fix}".removeprefix(": ")
    for name in conditions:
        if said.startswith(start := f"factors: {name}: "):
            key, fix = re.split(r":? ", said.removeprefix(start), maxsplit=1)
            return Problem(Part.CONDITION, name, key, in_plain_words(fix))
    key = "debriefing.text" if mistake.key == "debriefing" and "mislead" in said else mistake.key
    for field in FIELDS.keys() - {"factors", "languages"}:
        if f"{key}.".startswith(f"{field}."):
            return Problem(Part.SETTINGS, "", field, in_plain_words(mistake.fix))
    return file_problem(SETTINGS_FILE, mistake)


def file_problem(file: str, mistake: Mistake) -> Problem:
    return Problem(Part.FILE, file, "", ": ".join(filter(None, (file, mistake.key, mistake.fix))))
