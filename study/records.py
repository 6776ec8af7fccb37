"""The rows of a study. Each field is a column of the store; times are ISO 8601 with an offset."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import count
from typing import Annotated, Any, TypedDict

from study.declarations import ClipId, Holds, Index, Record, References, VisitId
from study.design.questions import Reply

# No two of these are easily mistaken for each other on a screen or in handwriting.
_CODE_ALPHABET = "ACDEFHJKMNPRTWXY3469"


def random_id() -> str:
    """Random, so that kiosks merge without clashes. The letter keeps it text in a spreadsheet."""
    return "r" + secrets.token_hex(10)


def neighbouring_ids() -> Iterator[str]:
    """Ids like `random_id`'s that sort together: 64 random bits, and then a count."""
    start = random_id()[:-4]
    return (f"{start}{number:04x}" for number in count())


def derived_id(*source: object) -> str:
    """The same for the same source, so that a second import adds nothing."""
    return "d" + hashlib.sha256(json.dumps(source, default=str).encode()).hexdigest()[:20]


def deletion_digest(visit: str) -> str:
    """What is kept of a deleted visit: enough to refuse it if a merge or import offers it again."""
    return hashlib.sha256(visit.encode()).hexdigest()[:32]


def deletion_code() -> str:
    letters = "".join(secrets.choice(_CODE_ALPHABET) for _ in range(8))
    return f"{letters[:4]}-{letters[4:]}"


def timestamp(moment: datetime | None = None) -> str:
    moment = moment or datetime.now().astimezone()
    return moment.isoformat(timespec="milliseconds")


class Source(StrEnum):
    """Where a visit came from."""

    KIOSK = "kiosk"
    SIMULATED = "simulated"
    IMPORTED = "imported"


class VisitStatus(StrEnum):
    """How a visit ended, if it has."""

    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"
    STOPPED = "stopped"  # The participant chose to leave.
    SCREENED_OUT = "screened_out"  # A wrong answer to a check ended it.
    ABANDONED = "abandoned"
    INTERRUPTED = "interrupted"  # The kiosk was closed or crashed.

    def follows(self, other: "VisitStatus") -> bool:
        """Whether a copy of a visit with this status knows more than one with the other.

        A copy that was taken in mid-visit comes to say `INTERRUPTED`, however the visit went on.
        """
        ranks = {VisitStatus.IN_PROGRESS: 0, VisitStatus.INTERRUPTED: 1}
        return ranks.get(self, 2) > ranks.get(other, 2)


class TrialStatus(StrEnum):
    """Whether a trial was answered and, if not, why."""

    ANSWERED = "answered"
    TIMED_OUT = "timed_out"
    UNPROMPTED = "unprompted"  # A window that passed while another's prompt was open.
    CANT_TELL = "cant_tell"
    SKIPPED = "skipped"  # The clip could not be shown.


class DeletionReason(StrEnum):
    """Why a visit was deleted."""

    WITHDRAWN = "withdrawn"  # The participant asked for it: at the kiosk, or by their code.
    OTHER = "other"


@dataclass(frozen=True, kw_only=True)
class Visit(Record):
    """One participant's time at a kiosk. Its id is the participant's id.

    `label` is an imported participant's name in the source, `stage` the last screen reached, and
    `configuration` the id that `Store.add_configuration` gave. `debriefed` says whether it reached
    the debriefing, and is None if it had none.
    """

    table = "visits"
    indexes = (Index(("source",)),)
    id: str = field(default_factory=random_id)
    source: Source
    status: VisitStatus = VisitStatus.IN_PROGRESS
    configuration: Annotated[str, References("configurations")] | None = None
    label: str | None = None
    code: str | None = None
    stage: str | None = None
    started_at: str | None = None
    ended_at: str | None = None
    seed: int | None = None
    app_version: str | None = None
    kiosk: str | None = None
    condition: str | None = None
    block_order: str | None = None
    planned_trials: int | None = None
    repeat: bool | None = None
    excluded_reason: str | None = None
    exclusion_changed_at: str | None = None
    language: str | None = None
    agent_order: str | None = None
    debriefed: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Answer(Record):
    """What every answer records. `device` is touch, mouse or keyboard."""

    id: str = field(default_factory=random_id)
    visit: VisitId
    at: str | None = None
    kiosk: str | None = None
    device: str | None = None


@dataclass(frozen=True, kw_only=True)
class Response(Answer):
    """An answer to an item of the visit's questionnaire: a `Reply`, and what it was about.

    `chosen` holds the numbers of several options, as in "1;3". `text` is free text, which may name
    people. `asked` is a `questionnaire.When`. In an answer about an agent, `clip` is the last of
    its clips that the person saw, and the answer goes by that clip's agent if it is relabelled.
    """

    table = "responses"
    # Somebody who was merged in mid-visit may since have gone back and changed an answer.
    indexes = (Index(("visit", "item", "asked", "agent", "clip"), unique=True, latest="at"),)
    item: str
    value: int | None
    chosen: str | None = None
    text: str | None = None
    declined: bool = False
    asked: str = "before"
    agent: str | None = None
    clip: ClipId | None = None

    @staticmethod
    def fields_of(reply: Reply) -> dict[str, Any]:
        """The fields that hold this reply."""
        return {
            "value": reply.value,
            "chosen": ";".join(map(str, reply.chosen)) or None,
            "text": reply.text or None,
            "declined": reply.declined,
        }

    @staticmethod
    def reply_of(value: int | None, chosen: str | None, text: str | None, declined: bool) -> Reply:
        """The reply that these fields hold."""
        numbers = tuple(map(int, chosen.split(";"))) if chosen else ()
        return Reply(value, numbers, text or "", bool(declined))


@dataclass(frozen=True, kw_only=True)
class Trial(Answer):
    """What every kind of trial records.

    `position` orders a visit's trials. `flag` names what made the timing untrustworthy.
    """

    indexes = (Index(("visit", "position")),)
    position: int
    status: TrialStatus
    practice: bool = False
    flag: str | None = None


@dataclass(frozen=True, kw_only=True)
class Event(Record):
    """Something that happened at a kiosk. With a `visit`, it is deleted along with it."""

    table = "events"
    indexes = (Index(("visit",)),)
    id: str = field(default_factory=random_id)
    kind: str
    visit: VisitId | None = None
    at: str | None = field(default_factory=timestamp)
    kiosk: str | None = None
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Refusal(Record):
    """A refusal of consent. The id lets merged kiosks count it once; nothing else is kept."""

    table = "refusals"
    holds = Holds.SHARED
    ordered = False
    id: str = field(default_factory=random_id)


@dataclass(frozen=True, kw_only=True)
class Deletion(Record):
    """A deleted visit, by its `deletion_digest`. Of a withdrawal, the condition is kept too."""

    table = "deletions"
    holds = Holds.LOCAL
    ordered = False
    digest: str
    reason: DeletionReason = DeletionReason.OTHER
    condition: str | None = None


@dataclass(frozen=True, kw_only=True)
class Note(Record):
    """A fact about the whole study."""

    table = "notes"
    holds = Holds.LOCAL
    key: str
    json: str


class Configuration(TypedDict, total=False):
    """What some visits ran with. An import gives only the parts that it knows.

    `settings` and `questionnaire` are those models dumped as JSON. They stay so, since what an
    older Atrium stored must be kept as it was. `translations` are by language.
    """

    settings: dict[str, Any]
    questionnaire: dict[str, Any]
    wording: dict[str, str]
    translations: dict[str, dict[str, str]]


@dataclass(frozen=True, kw_only=True)
class StoredConfiguration(Record):
    """A `Configuration` as JSON, under the hash of that text."""

    table = "configurations"
    holds = Holds.SHARED
    id: str
    json: str


@dataclass(frozen=True, kw_only=True)
class StoredClip(Record):
    """A clip's description, as it was when the clip was first shown or imported."""

    table = "clips"
    holds = Holds.SHARED
    id: str
    name: str
    task: str
    agent: str
    steps: int
    fps: float
    driver: str
    success: bool | None
    had_video: bool


@dataclass(frozen=True, kw_only=True)
class ClipSteps(Record):
    """A clip's `steps.npz`."""

    table = "clip_steps"
    holds = Holds.SHARED
    id: ClipId
    npz: bytes


@dataclass(frozen=True, kw_only=True)
class Suggestion(Record):
    """A pair that the model would like to have compared. The lowest `rank` is the best."""

    table = "suggestions"
    holds = Holds.DERIVED
    rank: int
    left_clip: str
    left_start: int
    left_stop: int
    right_clip: str
    right_start: int
    right_stop: int
