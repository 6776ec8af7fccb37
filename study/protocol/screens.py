"""What can be on show, and what can be pressed. Each screen's docstring lists its choices."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from study.clips.clip import Clip, Segment
from study.design.questionnaire import Item
from study.trials.comparisons import Outcome


class Device(StrEnum):
    TOUCH = "touch"
    MOUSE = "mouse"
    KEYBOARD = "keyboard"


class Button(Enum):
    NEXT = auto()
    DECLINE = auto()
    YES = auto()
    NO = auto()
    SKIP = auto()
    BACK = auto()
    REPLAY = auto()
    CANT_TELL = auto()
    STOP = auto()  # On every screen of a visit.
    KEEP = auto()
    DELETE = auto()


Pressed = Button | Outcome | int


@dataclass(frozen=True)
class Stretch:
    """Steps `start` to `stop` (exclusive) of a clip."""

    clip: Clip
    start: int
    stop: int

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.clip.fps

    @property
    def segment(self) -> Segment:
        return Segment(self.clip.id, self.start, self.stop)

    def step_at(self, played_s: float) -> int:
        """The step on show so long after the start. Exactly at a frame's end, it is that frame."""
        return min(self.stop - 1, self.start + max(0, int(played_s * self.clip.fps - 1e-6)))


@dataclass(frozen=True)
class Attract:
    """NEXT."""


@dataclass(frozen=True)
class Consent:
    """The number of a tick-box, from 0; NEXT once all are ticked; DECLINE."""

    ticked: tuple[bool, ...]


@dataclass(frozen=True)
class RepeatQuestion:
    """YES or NO."""


@dataclass(frozen=True)
class Question:
    """The number of an option, from 1; SKIP; BACK. `chosen` is an earlier answer to it."""

    item: Item
    number: int
    total: int
    chosen: int | None = None


@dataclass(frozen=True)
class Overview:
    """NEXT. `example` shows the task being done."""

    example: Clip


class Topic(Enum):
    RATINGS = auto()
    COMPARISONS = auto()
    PRACTICE_DONE = auto()
    NEXT_ROLLOUT = auto()


@dataclass(frozen=True)
class Instructions:
    """NEXT."""

    topic: Topic
    number: int = 0
    total: int = 0


@dataclass(frozen=True)
class Rollout:
    """A rating from −2 to 2, while there is a `prompt`: the window that is being asked about."""

    stretch: Stretch
    prompt: Stretch | None
    practice: bool


@dataclass(frozen=True)
class Pair:
    """An `Outcome`, REPLAY or CANT_TELL, while `asking`: from the end of the first playing."""

    left: Stretch
    right: Stretch
    asking: bool
    practice: bool
    number: int
    total: int


@dataclass(frozen=True)
class StillThere:
    """YES carries on, and NO closes the visit for somebody new."""


@dataclass(frozen=True)
class ConfirmStop:
    """BACK, KEEP or DELETE."""


class Ending(Enum):
    SAVED = auto()
    DELETED = auto()
    DECLINED = auto()


@dataclass(frozen=True)
class Thanks:
    """NEXT."""

    ending: Ending


class Trouble(StrEnum):
    CANNOT_SAVE = "cannot_save"
    NO_CLIPS = "no_clips"
    FAULT = "fault"


@dataclass(frozen=True)
class OutOfOrder:
    """Takes nothing. `detail` is for the staff."""

    trouble: Trouble
    detail: str = ""


Screen = (
    Attract
    | Consent
    | RepeatQuestion
    | Question
    | Overview
    | Instructions
    | Rollout
    | Pair
    | StillThere
    | ConfirmStop
    | Thanks
    | OutOfOrder
)
