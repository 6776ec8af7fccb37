"""Questions: the kinds there are, and how an answer to each is checked, scored and put in words."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from study.design.tomlfiles import Section

MOST_POINTS = 11
MOST_CHOICES = 16
MOST_CHARACTERS = 500
DECLINED = "Prefer not to say"
# Stands between the options of an answer that has several.
OPTION_SEPARATOR = " | "
# Opposite words that have no question of their own take themselves as one, joined by this.
ENDS_SEPARATOR = " – "


class Control(Enum):
    """What somebody answers with. The kiosk draws each, and simulated people work each."""

    BUTTONS = auto()
    TICK_BOXES = auto()
    KEYPAD = auto()
    SLIDER = auto()
    TEXT_BOX = auto()


@dataclass(frozen=True)
class QuestionKind:
    """A kind of question. `fields` are those of `Item` that it uses, beyond `COMMON_FIELDS`.

    Only `ordered` answers have a score, and may be averaged.
    """

    title: str
    control: Control
    fields: tuple[str, ...]
    ordered: bool = False


COMMON_FIELDS = ("id", "kind", "text", "domain", "prefer_not_to_say")
_SCORED = ("reversed", "trait", "required", "check", "if_wrong", "right_range")
_UNORDERED = ("options", "required", "check", "if_wrong", "right")
QUESTION_KINDS = {
    "scale": QuestionKind("Labelled scale", Control.BUTTONS, ("options", *_SCORED, "right"), True),
    "ends": QuestionKind(
        "Scale with only its ends labelled", Control.BUTTONS, ("ends", "points", *_SCORED), True
    ),
    "choice": QuestionKind("One choice", Control.BUTTONS, _UNORDERED),
    "choices": QuestionKind("Several choices", Control.TICK_BOXES, _UNORDERED),
    "number": QuestionKind("Whole number", Control.KEYPAD, ("minimum", "maximum", *_SCORED), True),
    "slider": QuestionKind(
        "Slider", Control.SLIDER, ("ends", "minimum", "maximum", *_SCORED), True
    ),
    "text": QuestionKind("Free text", Control.TEXT_BOX, ()),
}


class Check(StrEnum):
    """What a question with a right answer tests."""

    NONE = "none"
    ATTENTION = "attention"
    ELIGIBILITY = "eligibility"


@dataclass(frozen=True)
class Reply:
    """What somebody answered. With nothing in it, the question was skipped.

    `value` is a number, or that of an option, from 1. `chosen` holds those of several options.
    """

    value: int | None = None
    chosen: tuple[int, ...] = ()
    text: str = ""
    declined: bool = False

    @property
    def answered(self) -> bool:
        return self.value is not None or bool(self.chosen or self.text.strip())

    @property
    def skipped(self) -> bool:
        return not (self.answered or self.declined)


class Item(Section):
    """One question, in the study's first language. Where it is asked is no part of it."""

    id: str = Field(min_length=1, title="Id", description="Names the item in exported files.")
    kind: str = Field("scale", title="Kind", description="What sort of answer it takes.")
    domain: str = Field("", title="Scale", description="Items of one scale are scored together.")
    text: str = Field(
        min_length=1,
        title="Question",
        description="Once reworded, it is kept apart from its earlier answers.",
    )
    options: tuple[str, ...] = Field(
        (), title="Answers", description="One on each line. On a scale, from least to most."
    )
    ends: tuple[str, ...] = Field((), title="Ends", description="The low end, then the high one.")
    points: int = Field(
        5, ge=2, le=MOST_POINTS, title="Points", description="How many, both ends included."
    )
    minimum: int = Field(0, ge=0, title="Lowest", description="The lowest answer.")
    maximum: int = Field(100, le=999_999_999, title="Highest", description="The highest answer.")
    reversed: bool = Field(
        False, title="Reversed", description="A high answer means less of the scale."
    )
    trait: str = Field("", title="Trait", description="Optional: divides a scale further.")
    required: bool = Field(False, title="Required", description="It cannot be skipped.")
    prefer_not_to_say: bool = Field(
        False, title="Prefer not to say", description="Offer that answer. It is never scored."
    )
    check: Check = Field(
        Check.NONE, title="Check", description="What a right answer shows, if there is one."
    )
    right: tuple[str, ...] = Field(
        (),
        title="Right answers",
        description="Any one of these passes. With several choices, exactly these must be ticked.",
    )
    right_range: tuple[int, ...] = Field(
        (), title="Right range", description="The lowest and the highest answer that pass."
    )
    if_wrong: Literal["flag", "exclude", "end"] = Field(
        "flag",
        title="If wrong",
        description="Flag the visit, exclude it from results, or exclude it and end it politely.",
    )

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in QUESTION_KINDS:
            raise ValueError(f"should be one of {', '.join(QUESTION_KINDS)}, not {kind!r}")
        return kind

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        used = self.question_kind.fields
        for name, field in type(self).model_fields.items():
            if name not in (*COMMON_FIELDS, *used) and getattr(self, name) != field.default:
                raise ValueError(f"a question of kind {self.kind!r} has no `{name}`")
        most = MOST_POINTS if self.ordered else MOST_CHOICES
        if "options" in used and not 2 <= len(self.options) <= most:
            raise ValueError(f"needs 2 to {most} `options`, and has {len(self.options)}")
        if not self.ordered and len(set(filter(str.strip, self.options))) < len(self.options):
            raise ValueError("each of its `options` needs words of its own")
        if "ends" in used and (len(self.ends) != 2 or not all(map(str.strip, self.ends))):
            raise ValueError("needs two `ends`: the low one, then the high one")
        if self.minimum >= self.maximum:
            raise ValueError("`maximum` must be above `minimum`")
        return self

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        if self.check == Check.NONE:
            if self.right or self.right_range or self.if_wrong != "flag":
                raise ValueError('a right answer needs `check` = "attention" or "eligibility"')
        elif bool(self.right) == bool(self.right_range):
            raise ValueError("a check needs its right answer, as either `right` or `right_range`")
        if unknown := [answer for answer in self.right if answer not in self.options]:
            raise ValueError(f"`right` names {unknown[0]!r}, which is none of its options")
        if (span := self.right_range) and not (
            len(span) == 2 and span[0] <= span[1] and all(end in self.values for end in span)
        ):
            low, high = self.values[0], self.values[-1]
            raise ValueError(f"`right_range` needs a lowest and a highest, from {low} to {high}")
        return self

    @property
    def question_kind(self) -> QuestionKind:
        return QUESTION_KINDS[self.kind]

    @property
    def control(self) -> Control:
        return self.question_kind.control

    @property
    def ordered(self) -> bool:
        return self.question_kind.ordered

    @property
    def scored(self) -> bool:
        """Whether its answers measure something, and so have a score."""
        return self.ordered and self.check != Check.ATTENTION

    @property
    def is_only_its_ends(self) -> bool:
        """Whether its text only repeats its two opposite words, and so need not be shown."""
        return bool(self.ends) and self.text == ENDS_SEPARATOR.join(self.ends)

    @property
    def values(self) -> range:
        """The numbers that an answer can hold. Free text has none."""
        if "minimum" in self.question_kind.fields:
            return range(self.minimum, self.maximum + 1)
        points = self.points if "points" in self.question_kind.fields else len(self.options)
        return range(1, points + 1)

    @property
    def version(self) -> "Item":
        """The item without its rules for skipping and checking, which make it no other question."""
        rules = ("required", "prefer_not_to_say", "check", "right", "right_range", "if_wrong")
        return self.model_copy(update={name: Item.model_fields[name].default for name in rules})

    @property
    def right_reply(self) -> Reply | None:
        """A reply that passes, if it is a check."""
        if self.right_range:
            return Reply(sum(self.right_range) // 2)
        right = tuple(n for n, option in enumerate(self.options, 1) if option in self.right)
        if not right:
            return None
        return Reply(chosen=right) if self.control == Control.TICK_BOXES else Reply(right[0])

    def score(self, value: int) -> int:
        """The answer turned so that more always means more of the construct."""
        return self.values[0] + self.values[-1] - value if self.reversed else value

    def accepts(self, reply: Reply) -> bool:
        """Whether somebody may go on after this reply."""
        if reply.declined:
            return self.prefer_not_to_say and not reply.answered
        if reply.skipped:
            return not self.required
        if self.control == Control.TEXT_BOX:
            return reply == Reply(text=reply.text[:MOST_CHARACTERS])
        if self.control == Control.TICK_BOXES:
            return reply == Reply(chosen=tuple(n for n in self.values if n in reply.chosen))
        return reply == Reply(reply.value) and reply.value in self.values

    def failed_by(self, reply: Reply) -> bool:
        """Whether this is a check that the reply fails. Skipping or declining fails it too."""
        if self.check == Check.NONE:
            return False
        if self.right_range:
            return reply.value is None or not (
                self.right_range[0] <= reply.value <= self.right_range[1]
            )
        right = {n for n, option in enumerate(self.options, 1) if option in self.right}
        if self.control == Control.TICK_BOXES:
            return set(reply.chosen) != right
        return reply.value not in right

    def in_words(self, reply: Reply) -> str | None:
        """The reply as its options' words, its number or its text. None if it was skipped."""
        if not reply.answered:
            return DECLINED if reply.declined else None
        numbers = reply.chosen if reply.value is None else (reply.value,)
        options = dict(enumerate(self.options, 1))
        return reply.text or OPTION_SEPARATOR.join(options.get(n) or str(n) for n in numbers)
