"""`study.toml`. Each field's title and description also label the window and comment the file."""

import textwrap
from collections import Counter
from enum import StrEnum
from itertools import product
from math import prod
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from study.design.conditions import PAUSING, SEPARATOR, Condition, Factor
from study.design.tomlfiles import MistakesError, Section, set_dotted, toml_value, validate

MOST_CONDITIONS = 64
_CONSENT = """\
We study how people judge what robots do. You will watch short clips of a simulated robot arm \
and tell us what you think of them. You may also be asked about yourself: your views of robots, \
your education and teaching, and your personality.

We record your answers, when and how you gave them, and how long they took. We do not ask your \
name, and there is no camera or microphone. The answers are used for research and to train \
robots, and may be published without your name.

Taking part is your choice. You can stop at any time and have your answers deleted."""


class Pausing(StrEnum):
    """Whether the robot waits while a rating prompt is open."""

    PAUSED = "paused"
    UNPAUSED = "unpaused"


class Consent(Section):
    """`[consent]`: what people agree to."""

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


class Debriefing(Section):
    """`[debriefing]`: what people are told last."""

    text: str = Field(
        "",
        title="Debriefing text",
        description="Shown last, and after Stop, with an offer to delete the answers. If it is "
        "empty, there is no debriefing.",
    )
    misleading: bool = Field(
        False,
        title="The study misleads",
        description="People are told something untrue until the debriefing. Visits that never "
        "reach it are left out of every result.",
    )

    @model_validator(mode="after")
    def _tells_the_truth(self) -> Self:
        if self.misleading and not self.text.strip():
            raise ValueError("a study that misleads needs a debriefing text")
        return self


class VisitSettings(Section):
    """`[visit]`: the parts of a visit, and the clips that it draws on."""

    questionnaire: bool = Field(
        True,
        title="Ask the questionnaire",
        description="Show the items and pages in questionnaire.toml.",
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
    agents: tuple[str, ...] = Field(
        (), title="Agents", description="The agents to show. If none is named, all are shown."
    )
    clips: tuple[str, ...] = Field(
        (), title="Clips", description="The clips to show. If none is named, all are shown."
    )
    overviews: bool = Field(
        True, title="Introduce each task", description="Show its goal, and a clip of it, first."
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
    """`[ratings]`: how clips are rated."""

    rollouts: int = Field(
        2, ge=0, le=100, title="Rollouts", description="Rollouts that each person rates."
    )
    agents: tuple[str, ...] = Field(
        (),
        title="Agents",
        description="The agents whose rollouts are rated; if none is named, all. Nobody rates one "
        "agent twice on a task before rating the others.",
    )
    by_agent: bool = Field(
        False,
        title="One agent at a time",
        description="Show each agent's clips together, with the agents' order balanced across "
        "people. A page after each agent does this too.",
    )
    whole_clips: bool = Field(
        False, title="Rate clips whole", description="Ask once, at a clip's end, with no windows."
    )
    window_s: float = Field(
        0.0,
        ge=0,
        le=3600,
        title="Window (s)",
        description="Seconds between two prompts. 0 counts in steps instead.",
    )
    window_steps: int = Field(
        30,
        ge=1,
        le=100_000,
        title="Window (steps)",
        description="Steps between two prompts, while the window in seconds is 0.",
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
    conditions: tuple[Pausing, ...] = Field(
        (Pausing.PAUSED,),
        min_length=1,
        title="Conditions",
        description='"paused" stops the robot during a prompt and "unpaused" keeps it moving. '
        "List both to assign people to them in balance.",
    )

    def steps_between_prompts(self, steps: int, fps: float) -> int:
        """The length of a window of a clip this long. It is at most the whole clip."""
        wanted = max(1, round(self.window_s * fps)) if self.window_s else self.window_steps
        return steps if self.whole_clips else min(steps, wanted)


class ComparisonSettings(Section):
    """`[comparisons]`: how clips are compared."""

    count: int = Field(
        15, ge=0, le=1000, title="Comparisons", description="Pairs that each person compares."
    )
    different_agents: bool = Field(
        False, title="Different agents only", description="Never pair two clips of one agent."
    )
    whole_clips: bool = Field(
        False, title="Show clips whole", description="Play both clips from start to end."
    )
    segment_s: float = Field(
        0.0,
        ge=0,
        le=3600,
        title="Length (s)",
        description="Seconds shown of each clip. 0 counts in steps instead.",
    )
    segment_steps: int = Field(
        90,
        ge=1,
        le=100_000,
        title="Length (steps)",
        description="Steps shown of each clip, while the length in seconds is 0.",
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
    """`[kiosk]`: how long the kiosk waits, and how it backs up."""

    idle_s: float = Field(
        45.0, gt=0, le=3600, title="Idle time (s)", description='Quiet time before "Still there?".'
    )
    consent_idle_s: float = Field(
        300.0,
        gt=0,
        le=3600,
        title="Idle time at consent (s)",
        description="The same where there is a text to read: consent, pages and the debriefing.",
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
    """`[analysis]`: what is decided about the analysis beforehand."""

    main_outcome: str = Field(
        "",
        title="Main outcome",
        description='Chosen beforehand: "rating", "comparison", or the name of a scale.',
    )
    planned_participants: int = Field(
        0,
        ge=0,
        le=1_000_000,
        title="Planned size",
        description="Completed visits to collect. Until then, Results shows tests only on "
        "request. 0 is no plan.",
    )
    covariate: str = Field(
        "",
        title="Covariate",
        description="The name of a scale, asked before the trials, that the tests allow for.",
    )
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
        description="Let `atrium fit mobt` learn what share of answers was given at random.",
    )


class Settings(Section):
    """All of `study.toml`."""

    title: str = Field("Judging robots", title="Title", description="Heads the window and report.")
    languages: tuple[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")], ...] = Field(
        (),
        max_length=8,
        title="Languages",
        description='Codes, such as ["en", "es"]. The study is written in the first, and each of '
        "the others has a file such as wording.es.toml. If none is named, there is no choice.",
    )
    consent: Consent = Field(default_factory=Consent, title="Consent")
    debriefing: Debriefing = Field(default_factory=Debriefing, title="Debriefing")
    visit: VisitSettings = Field(default_factory=VisitSettings, title="Visit")
    ratings: RatingSettings = Field(default_factory=RatingSettings, title="Ratings")
    comparisons: ComparisonSettings = Field(default_factory=ComparisonSettings, title="Comparisons")
    kiosk: KioskSettings = Field(default_factory=KioskSettings, title="Kiosk")
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings, title="Fitting")
    factors: tuple[Factor, ...] = Field(
        (),
        title="Factors",
        description="Each person gets one condition of each factor, in balance. A condition can "
        "change settings and wording, and a page in questionnaire.toml can be for it alone.",
    )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for what, names in (
            ("languages", [code.casefold() for code in self.languages]),
            ("factors", [PAUSING, *(factor.name for factor in self.factors)]),
            ("conditions", [*Pausing, *(condition.name for condition in self.named_conditions)]),
        ):
            for name, count in Counter(names).items():
                if count > 1:
                    raise ValueError(f"{what}: the name '{name}' is taken; give each its own")
        return self

    @model_validator(mode="after")
    def _conditions_can_run(self) -> Self:
        if prod(map(len, self.crossed.values())) > MOST_CONDITIONS:
            raise ValueError(f"factors: they cross to more than {MOST_CONDITIONS} conditions")
        changed_by: dict[str, str] = {}
        for factor in self.factors:
            for condition in factor.conditions:
                where = f"factors: {condition.name}"
                if fixed := [key for key in condition.settings if key not in CONDITION_SETTINGS]:
                    raise ValueError(
                        f"{where}: cannot change {fixed[0]}. A condition can change "
                        f"{', '.join(CONDITION_SETTINGS)}"
                    )
                for key, text in condition.wording.items():
                    if not (isinstance(text, str) and text.strip()):
                        raise ValueError(f"{where}: {key} should be text in quotes")
                for key in (*condition.settings, *condition.wording):
                    if changed_by.setdefault(key, factor.name) != factor.name:
                        raise ValueError(f"{where}: {key} is changed by {changed_by[key]} too")
                try:
                    self.in_condition(condition.name)
                except MistakesError as error:
                    raise ValueError(f"factors: {str(error).rstrip('.')}") from error
        return self

    @property
    def named_conditions(self) -> list[Condition]:
        """The researcher's conditions, of every factor."""
        return [condition for factor in self.factors for condition in factor.conditions]

    @property
    def crossed(self) -> dict[str, list[str]]:
        """The factors that name a visit's condition, each with its conditions' names.

        Pausing is among them if it varies, or if a study with ratings has no other.
        """
        crossed = {f.name: [condition.name for condition in f.conditions] for f in self.factors}
        pausing = [str(name) for name in dict.fromkeys(self.ratings.conditions)]
        if len(pausing) > 1 if crossed else self.ratings.rollouts:
            crossed[PAUSING] = pausing
        return crossed

    @property
    def condition_names(self) -> list[str | None]:
        """The conditions that a visit can be in, such as `alone / paused`; or just None."""
        return [SEPARATOR.join(names) or None for names in product(*self.crossed.values())]

    @property
    def factor_of(self) -> dict[str, str]:
        """The factor of each condition, by name."""
        own = {condition.name: f.name for f in self.factors for condition in f.conditions}
        return own | dict.fromkeys(map(str, Pausing), PAUSING)

    def levels(self, condition: str | None) -> dict[str, str]:
        """A visit's condition taken apart: by factor, the name of its condition there."""
        factor_of, names = self.factor_of, (condition or "").split(SEPARATOR)
        return {factor_of[name]: name for name in names if name in factor_of}

    def in_condition(self, condition: str | None) -> "Settings":
        """The settings that a visit in this condition runs with. They have no factors."""
        levels, values = self.levels(condition), self.model_dump(exclude={"factors"})
        for level in self.named_conditions:
            if level.name in levels.values():
                for key, value in level.settings.items():
                    set_dotted(values, key, value)
        values["ratings"]["conditions"] = [levels.get(PAUSING, self.ratings.conditions[0])]
        return validate(Settings, values, condition)


_SAME_FOR_ALL = ("conditions", "active", "random_share")
CONDITION_SETTINGS = (
    *(f"visit.{name}" for name in ("practice", "tasks", "agents", "clips", "overviews")),
    "visit.block_order",
    *(f"ratings.{name}" for name in RatingSettings.model_fields if name not in _SAME_FOR_ALL),
    *(f"comparisons.{n}" for n in ComparisonSettings.model_fields if n not in _SAME_FOR_ALL),
)


def commented_toml(section: Section, heading: str = "") -> str:
    """The text of a new `study.toml`, with each key under its description."""
    import tomlkit

    parts = [f"[{heading}]\n"] if heading else []
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        comment = textwrap.indent(textwrap.fill(field.description or "", 96), "# ")
        if isinstance(value, Section):
            parts.append("\n" + commented_toml(value, name))
        elif name != "factors":
            parts.append(f"{comment}\n{tomlkit.dumps({name: toml_value(value)})}")
        elif value:
            tables = [factor.model_dump(mode="json", exclude_defaults=True) for factor in value]
            parts.append(f"\n{comment}\n{tomlkit.dumps({name: tables})}")
    return "".join(parts)
