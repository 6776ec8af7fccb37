"""What can be on show, and what can be pressed. Each screen's docstring lists its choices."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from study.clips.clip import Clip, Segment
from study.design.questions import Control, Item, Reply


class Device(StrEnum):
    """What a press was made with."""

    TOUCH = "touch"
    MOUSE = "mouse"
    KEYBOARD = "keyboard"


class Button(Enum):
    """A choice that is no answer in itself."""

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


@dataclass(frozen=True)
class Language:
    """The choice of a language, by its code, which starts a visit."""

    code: str | None


@dataclass(frozen=True)
class Entry:
    """The reply, as it now stands, to the item at this index of a `Question`."""

    index: int
    reply: Reply


# A `Button`, or whatever else the screen's docstring lists.
Pressed = Hashable


@dataclass(frozen=True)
class PlayableSegment:
    """A `Segment` with its clip at hand, so that it can be played."""

    clip: Clip
    start: int
    stop: int

    @property
    def seconds(self) -> float:
        return (self.stop - self.start) / self.clip.fps

    @property
    def by_id(self) -> Segment:
        return Segment(self.clip.id, self.start, self.stop)

    def step_at(self, played_s: float) -> int:
        """The step on show so long after the start. Exactly at a frame's end, it is that frame."""
        return min(self.stop - 1, self.start + max(0, int(played_s * self.clip.fps - 1e-6)))


class Screen:
    """Something on show. Each kind of screen is a frozen dataclass, and has a page in the kiosk."""

    @property
    def videos(self) -> tuple[PlayableSegment, ...]:
        """What plays on the protocol's clock."""
        return ()

    @property
    def starts_s(self) -> tuple[float, ...]:
        """When each of `videos` starts. Until then it shows its first frame."""
        return (0.0,) * len(self.videos)

    def heard(self, played_s: float) -> tuple[Clip, float] | None:
        """The clip whose sound is due so long after the start, and how far into that clip."""
        return None

    @property
    def prompting(self) -> bool:
        """Whether a trial's prompt is open."""
        return False


@dataclass(frozen=True)
class Attract(Screen):
    """The screen between visits. It takes a `Language`, or NEXT for the first."""


@dataclass(frozen=True)
class Consent(Screen):
    """The consent text. It takes a tick-box's number, from 0; NEXT once all are ticked; DECLINE."""

    ticked: tuple[bool, ...]


@dataclass(frozen=True)
class RepeatQuestion(Screen):
    """The question whether somebody took part before. It takes YES or NO."""


@dataclass(frozen=True)
class TextPage(Screen):
    """A page of the researcher's to read. It takes NEXT."""

    title: str
    text: str


@dataclass(frozen=True)
class Question(Screen):
    """A screen of one or more items, with the replies so far. `about` is what was just seen.

    It takes an `Entry`, NEXT, SKIP and BACK, and if `one_press`, the number of an option.
    """

    items: tuple[Item, ...]
    replies: tuple[Reply, ...]
    number: int
    total: int
    title: str = ""
    text: str = ""
    about: tuple[Clip, ...] = ()
    can_go_back: bool = False

    @property
    def answers(self) -> list[tuple[Item, Reply]]:
        return list(zip(self.items, self.replies, strict=True))

    @property
    def one_press(self) -> bool:
        """Whether an answer turns the page."""
        return len(self.items) == 1 and self.items[0].control == Control.BUTTONS

    @property
    def can_skip(self) -> bool:
        return len(self.items) == 1 and not self.items[0].required

    @property
    def can_go_on(self) -> bool:
        """An item alone is answered or skipped. Among others, it may simply be left."""
        unanswered = len(self.items) == 1 and self.replies[0].skipped
        return not unanswered and all(item.accepts(reply) for item, reply in self.answers)


@dataclass(frozen=True)
class Overview(Screen):
    """A task's goal, beside an `example` of its being done. It takes NEXT."""

    example: Clip


@dataclass(frozen=True)
class Instructions(Screen):
    """A title, a sentence and a button, each by its key in the wording. It takes NEXT.

    `emblem` is "faces", "outcomes" or nothing. The title may use `number` and `total`.
    """

    title: str
    text: str
    button: str
    emblem: str = ""
    practice_follows: bool = False
    number: int = 0
    total: int = 0


PRACTICE_DONE = Instructions("practice.done_title", "practice.done_text", "practice.begin")


@dataclass(frozen=True)
class Rollout(Screen):
    """A clip being rated. It takes −2 to 2 while `prompt` is the window that is asked about."""

    segment: PlayableSegment
    prompt: PlayableSegment | None
    practice: bool
    sound: bool = False

    @property
    def videos(self) -> tuple[PlayableSegment, ...]:
        return (self.segment,)

    def heard(self, played_s: float) -> tuple[Clip, float] | None:
        return (self.segment.clip, played_s) if self.sound else None

    @property
    def prompting(self) -> bool:
        return self.prompt is not None


@dataclass(frozen=True)
class Pair(Screen):
    """Two clips to compare. It takes an `Outcome`, REPLAY or CANT_TELL, once they have played.

    With `sound`, both are whole, and the right starts when the left has ended.
    """

    left: PlayableSegment
    right: PlayableSegment
    asking: bool
    practice: bool
    number: int
    total: int
    sound: bool = False

    @property
    def videos(self) -> tuple[PlayableSegment, ...]:
        return self.left, self.right

    @property
    def starts_s(self) -> tuple[float, ...]:
        return 0.0, self.left.seconds if self.sound else 0.0

    @property
    def seconds(self) -> float:
        return max(self.left.seconds, self.starts_s[1] + self.right.seconds)

    def heard(self, played_s: float) -> tuple[Clip, float] | None:
        side = int(played_s >= self.starts_s[1])
        clip = self.videos[side].clip
        return (clip, played_s - self.starts_s[side]) if self.sound and clip.sound else None

    @property
    def prompting(self) -> bool:
        return self.asking


@dataclass(frozen=True)
class StillThere(Screen):
    """The question to somebody who has gone quiet. YES carries on, and NO closes the visit."""


@dataclass(frozen=True)
class ConfirmStop(Screen):
    """What follows Stop. It takes BACK, KEEP or DELETE."""


@dataclass(frozen=True)
class Debriefing(Screen):
    """What the study was about. It takes KEEP or DELETE, or NEXT if the answers are `deleted`."""

    deleted: bool


class Ending(Enum):
    """How somebody's time at the kiosk ended."""

    SAVED = auto()
    ENDED = auto()  # By a wrong answer to a check.
    DELETED = auto()
    DECLINED = auto()

    @property
    def keeps_answers(self) -> bool:
        return self in (Ending.SAVED, Ending.ENDED)


@dataclass(frozen=True)
class Thanks(Screen):
    """The last screen. It takes NEXT."""

    ending: Ending


class Trouble(StrEnum):
    """Why the kiosk takes no answers."""

    CANNOT_SAVE = "cannot_save"
    NO_CLIPS = "no_clips"
    FAULT = "fault"


@dataclass(frozen=True)
class OutOfOrder(Screen):
    """An apology, which takes nothing. `detail` is for the staff."""

    trouble: Trouble
    detail: str = ""
