"""The rows of a study. Each field is a column of the store; times are ISO 8601 with an offset."""

import hashlib
import json
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import ClassVar

# No two of these are easily mistaken for each other on a screen or in handwriting.
_CODE_ALPHABET = "ACDEFHJKMNPRTWXY3469"


def random_id() -> str:
    """Random, so that kiosks merge without clashes. The letter keeps it text in a spreadsheet."""
    return "r" + secrets.token_hex(10)


def derived_id(*source: object) -> str:
    """The same for the same source, so that a second import adds nothing."""
    return "d" + hashlib.sha256(json.dumps(source, default=str).encode()).hexdigest()[:20]


def deletion_code() -> str:
    letters = "".join(secrets.choice(_CODE_ALPHABET) for _ in range(8))
    return f"{letters[:4]}-{letters[4:]}"


def timestamp(moment: datetime | None = None) -> str:
    moment = moment or datetime.now().astimezone()
    return moment.isoformat(timespec="milliseconds")


class Source(StrEnum):
    KIOSK = "kiosk"
    SIMULATED = "simulated"
    IMPORTED = "imported"


class VisitStatus(StrEnum):
    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"
    STOPPED = "stopped"  # The participant chose to leave.
    ABANDONED = "abandoned"
    INTERRUPTED = "interrupted"  # The kiosk was closed or crashed.

    def follows(self, other: "VisitStatus") -> bool:
        """Whether a copy of a visit with this status knows more than one with the other.

        A copy that was taken in mid-visit comes to say `INTERRUPTED`, however the visit went on.
        """
        ranks = {VisitStatus.IN_PROGRESS: 0, VisitStatus.INTERRUPTED: 1}
        return ranks.get(self, 2) > ranks.get(other, 2)


class TrialStatus(StrEnum):
    ANSWERED = "answered"
    TIMED_OUT = "timed_out"
    UNPROMPTED = "unprompted"  # A window that passed while another's prompt was open.
    CANT_TELL = "cant_tell"
    SKIPPED = "skipped"  # The clip could not be shown.


@dataclass(frozen=True, kw_only=True)
class Visit:
    """One participant's time at a kiosk. Its id is the participant's id.

    `label` is an imported participant's name in the source, `stage` the last screen reached, and
    `configuration` the id that `Store.add_configuration` gave.
    """

    table: ClassVar[str] = "visits"
    id: str = field(default_factory=random_id)
    source: Source
    status: VisitStatus = VisitStatus.IN_PROGRESS
    configuration: str | None = None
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


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What every answer records. `device` is touch, mouse or keyboard."""

    id: str = field(default_factory=random_id)
    visit: str
    at: str | None = None
    kiosk: str | None = None
    device: str | None = None


@dataclass(frozen=True, kw_only=True)
class Response(Answer):
    """An answer to an item of the visit's questionnaire; `value` is None if it was skipped."""

    table: ClassVar[str] = "responses"
    item: str
    value: int | None


@dataclass(frozen=True, kw_only=True)
class Trial(Answer):
    """`position` orders a visit's trials. `flag` names what made the timing untrustworthy."""

    position: int
    status: TrialStatus
    practice: bool = False
    flag: str | None = None


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened at a kiosk. With a `visit`, it is deleted along with it."""

    table: ClassVar[str] = "events"
    id: str = field(default_factory=random_id)
    kind: str
    visit: str | None = None
    at: str | None = field(default_factory=timestamp)
    kiosk: str | None = None
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Refusal:
    """Somebody declined consent. The id lets merged kiosks count it once; nothing else is kept."""

    table: ClassVar[str] = "refusals"
    id: str = field(default_factory=random_id)


Record = Visit | Response | Trial | Event | Refusal
