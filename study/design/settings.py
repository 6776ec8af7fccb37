"""`study.toml`. Each field's title and description also label the window and comment the file."""

import textwrap
from enum import StrEnum
from typing import Literal

from pydantic import Field

from assets import ASSETS
from study.design.tomlfiles import Section, read_toml, toml_value, validate
from study.errors import StudyError

PRESETS = ASSETS / "presets"

_CONSENT = """\
We study how people judge what robots do. You will watch short clips of a simulated robot arm \
and tell us what you think of them. You may also be asked a few questions about yourself.

We record your answers and how long they took. We do not ask your name, and there is no camera \
or microphone. The answers are used for research, and may be published with no way to identify you.

Taking part is your choice. You can stop at any time and have your answers deleted."""


class Condition(StrEnum):
    """Whether the robot waits while a rating prompt is open."""

    PAUSED = "paused"
    UNPAUSED = "unpaused"


class Consent(Section):
    text: str = Field(
        _CONSENT,
        min_length=1,
        title="Consent text",
        description="What people agree to. Use the text that your ethics board approved.",
    )
    contact: str = Field(
        "",
        title="Contact details",
        description="How to reach you. The first locked start of the kiosk asks for it.",
    )
    tick_boxes: tuple[str, ...] = Field(
        ("I am 18 or over", "I agree to take part"),
        min_length=1,
        title="Tick-boxes",
        description="Each must be ticked before a visit starts.",
    )


class VisitSettings(Section):
    questionnaire: bool = Field(
        True, title="Ask the questionnaire", description="Ask the items in questionnaire.toml."
    )
    ask_repeat: bool = Field(
        True, title="Ask about earlier visits", description="Ask if the person took part before."
    )
    practice: bool = Field(
        True, title="Practice", description="One trial of each kind, marked and never fitted."
    )
    tasks: tuple[str, ...] = Field(
        (), title="Tasks", description="The tasks to show. If none is named, all are shown."
    )
    block_order: Literal["balanced", "ratings_first", "comparisons_first"] = Field(
        "balanced",
        title="Order of the blocks",
        description='"balanced" across people, "ratings_first" or "comparisons_first".',
    )
    delete_abandoned: bool = Field(
        False,
        title="Delete abandoned visits",
        description="Delete the answers of people who walk away. Otherwise they are kept.",
    )


class RatingSettings(Section):
    rollouts: int = Field(
        2, ge=0, le=100, title="Rollouts", description="Rollouts that each person rates."
    )
    agents: tuple[str, ...] = Field(
        (),
        title="Agents",
        description="The agents whose rollouts are rated; if none is named, all. Nobody rates one "
        "agent twice on a task before rating the others.",
    )
    window_steps: int = Field(
        30, ge=1, le=100_000, title="Window (steps)", description="Steps between two prompts."
    )
    max_windows: int = Field(
        0,
        ge=0,
        title="Most windows a rollout",
        description="End a rollout after this many windows. 0 plays it to its end.",
    )
    timeout_s: float = Field(
        5.0, gt=0, le=600, title="Timeout (s)", description="How long a prompt waits."
    )
    blink_hz: float = Field(
        2.0,
        ge=0,
        lt=3,
        title="Blink rate (Hz)",
        description="Blinks a second, under 3 for photosensitive people. 0 is a steady highlight.",
    )
    conditions: tuple[Condition, ...] = Field(
        (Condition.PAUSED,),
        min_length=1,
        title="Conditions",
        description='"paused" stops the robot during a prompt and "unpaused" keeps it moving. '
        "List both to assign people to them in balance.",
    )


class ComparisonSettings(Section):
    count: int = Field(
        15, ge=0, le=1000, title="Comparisons", description="Pairs that each person compares."
    )
    segment_steps: int = Field(
        90, ge=1, le=100_000, title="Length (steps)", description="Steps shown of each clip."
    )
    timeout_s: float = Field(
        15.0,
        gt=0,
        le=600,
        title="Timeout (s)",
        description="How long a pair waits, from the end of its latest playing.",
    )
    active: bool = Field(
        False,
        title="Choose pairs actively",
        description="Show the pairs from which MOBT expects to learn most.",
    )
    random_share: float = Field(
        0.2,
        ge=0,
        le=1,
        title="Share of random pairs",
        description="With active choice, the share of pairs that stays random.",
    )


class KioskSettings(Section):
    idle_s: float = Field(
        45.0, gt=0, le=3600, title="Idle time (s)", description='Quiet time before "Still there?".'
    )
    consent_idle_s: float = Field(
        300.0,
        gt=0,
        le=3600,
        title="Idle time at consent (s)",
        description="The same on the consent screen, where reading takes longer.",
    )
    timeouts_in_a_row: int = Field(
        3, ge=1, title="Timeouts in a row", description='Missed prompts before "Still there?".'
    )
    still_there_s: float = Field(
        15.0,
        gt=0,
        le=600,
        title='"Still there?" time (s)',
        description="How long it waits before the visit is closed as abandoned.",
    )
    thanks_s: float = Field(
        20.0, gt=0, le=600, title="Thanks time (s)", description="How long the last screen stays."
    )
    backup_minutes: float = Field(
        30.0, gt=0, title="Backup interval (min)", description="Least time between two backups."
    )
    backups_kept: int = Field(
        8, ge=1, le=100, title="Backups kept", description="Older ones are removed."
    )


class AnalysisSettings(Section):
    include_repeat_visits: bool = Field(
        False,
        title="Fit repeat visits",
        description="Fit the answers of people who said that they took part before.",
    )
    objectives: int = Field(
        0,
        ge=0,
        le=8,
        title="MOBT's objectives",
        description="How many objectives MOBT fits. 0 chooses from held-out answers.",
    )
    learn_mistakes: bool = Field(
        False,
        title="Allow for random answers",
        description="Let MOBT learn what share of the comparisons was answered at random.",
    )


class Settings(Section):
    title: str = Field("Judging robots", title="Title", description="Heads the window and report.")
    consent: Consent = Field(default_factory=Consent, title="Consent")
    visit: VisitSettings = Field(default_factory=VisitSettings, title="Visit")
    ratings: RatingSettings = Field(default_factory=RatingSettings, title="Ratings")
    comparisons: ComparisonSettings = Field(default_factory=ComparisonSettings, title="Comparisons")
    kiosk: KioskSettings = Field(default_factory=KioskSettings, title="Kiosk")
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings, title="Fitting")


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def preset_settings(name: str) -> Settings:
    if name not in preset_names():
        raise StudyError(f"No preset {name!r}. The presets are {', '.join(preset_names())}.")
    path = PRESETS / f"{name}.toml"
    return validate(Settings, read_toml(path), path)


def commented_toml(section: Section, heading: str = "") -> str:
    """The text of a new `study.toml`, with each key under its description."""
    import tomlkit

    parts = [f"[{heading}]\n"] if heading else []
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            parts.append("\n" + commented_toml(value, name))
        else:
            comment = textwrap.indent(textwrap.fill(field.description or "", 96), "# ")
            parts.append(f"{comment}\n{tomlkit.dumps({name: toml_value(value)})}")
    return "".join(parts)
