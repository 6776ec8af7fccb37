"""A plan in words, figures and tables."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from app.analysis.findings import (
    NEUTRAL,
    Axis,
    Figure,
    Finding,
    Mark,
    Progress,
    Role,
    Series,
    Statement,
    Table,
)
from app.analysis.planning.plan import FEWEST_PILOTS, Plan, Size
from app.analysis.planning.question import SPREADS, SPREADS_TABLE, PlanQuestion
from modeling.statistics.power import MOST_PEOPLE, WANTED_POWER
from study.folder import Study
from study.plurals import counted

_POWER_AXIS = Axis("Power (%)", limits=(0, 104))
_CLIP_SPREADS = (0.0, 0.15, 0.3, 0.45, 0.6)
_USUAL_PEOPLE = 200


def plan_study(folder: Path, question: PlanQuestion) -> Iterator[Finding]:
    yield from plan_findings(Plan.of(Study.open(folder), question))


def plan_findings(plan: Plan) -> Iterator[Finding]:
    yield Statement("plan.answer", Role.RESULT, answer(plan))
    counts = _clip_counts(plan)
    yield _by_people(plan, counts)
    yield _by_clip_spread(plan, counts)
    yield _sizes(plan, counts)
    yield _spreads(plan)
    yield Statement("plan.method", Role.METHOD, _method(plan))
    yield Progress(0.5, "Simulating whole studies")
    if (check := plan.simulated) and (size := plan.advised):
        margin = 1.96 * np.sqrt(WANTED_POWER * (1 - WANTED_POWER) / check.studies)
        yield Statement(
            "plan.check",
            Role.RESULT,
            f"As a check, {check.studies} whole studies of {size.participants:,} simulated people "
            f"gave five-point answers, and {check.found / check.studies:.0%} found the difference "
            f"(give or take {margin:.0%}).",
        )


def answer(plan: Plan) -> str:
    size, more = plan.size, plan.more_clips
    goal = f"a difference of {plan.crowd.difference:g} points between {plan.crowd.factor}s"
    if size.participants:
        said = f"To find {goal} {WANTED_POWER:.0%} of the time, you need {_needs(size)}."
    elif size.clips_per_agent == 1:
        said = "With one clip an agent, a result is about those clips. Only more clips will do."
    else:
        said = (
            f"No number of people is enough with {size.clips_per_agent} clips an agent: even "
            f"{MOST_PEOPLE:,} would find {goal} only {size.power:.0%} of the time."
        )
        said += " Only more clips will do." if more else " Plan for a larger difference."
    if more:
        said += f" {'Another way is' if size.participants else 'It takes'} {_needs(more)}."
    return said


def _needs(size: Size) -> str:
    return (
        f"{counted(size.participants or 0, 'completed visit')} with {size.clips_per_agent} clips "
        f"an agent, which is {size.kiosk_hours:g} hours of a kiosk that is never idle"
    )


def _clip_counts(plan: Plan) -> list[int]:
    own = max(plan.layout.clips_per_agent, 2)
    advised = [plan.more_clips.clips_per_agent] if plan.more_clips else []
    doubled = [n for n in (2 * own, 4 * own) if n <= max(plan.larger_clip_counts, default=0)]
    return sorted({own, *doubled, *advised})


def _most_drawn(plan: Plan) -> int:
    size = plan.advised
    return max(2 * size.participants, 40) if size and size.participants else _USUAL_PEOPLE


def _by_people(plan: Plan, counts: list[int]) -> Figure:
    most = _most_drawn(plan)
    people = np.unique(np.linspace(6, most, 24).round()).astype(int).tolist()
    series = [
        Series(
            f"{n} clips an agent", Mark.LINE, people, [100 * curve.at(p) for p in people], colour=i
        )
        for i, (n, curve) in enumerate((n, plan.curve(n)) for n in counts)
    ]
    return Figure(
        "plan.people",
        "Power against people and clips",
        "Power is the chance that the study finds the difference, if it is there. Where a line "
        "levels off, more people no longer help.",
        Axis("Completed visits", limits=(0, most)),
        _POWER_AXIS,
        [*series, _wanted(0, most)],
    )


def _by_clip_spread(plan: Plan, counts: list[int]) -> Figure:
    people = (plan.advised and plan.advised.participants) or _USUAL_PEOPLE
    assumed = getattr(plan.crowd.spreads, plan.clip_part)
    spreads = np.linspace(0, max(_CLIP_SPREADS[-1], 1.5 * assumed), 13).clip(max=2).tolist()
    series = [
        Series(
            f"{n} clips an agent",
            Mark.LINE,
            spreads,
            [100 * plan.curve(n, spread).at(people) for spread in spreads],
            colour=i,
        )
        for i, n in enumerate(counts)
    ]
    return Figure(
        "plan.clip_spread",
        f"If the clips differ more, or less ({counted(people, 'visit')})",
        f"This spread matters most and is least known, even after a pilot. "
        f"The plan takes {assumed:g}.",
        Axis(f"{SPREADS[plan.clip_part]} (SD, in points)"),
        _POWER_AXIS,
        [*series, _wanted(0, spreads[-1])],
    )


def _wanted(start: float, end: float) -> Series:
    level = 100 * WANTED_POWER
    return Series(f"{WANTED_POWER:.0%}", Mark.DASHED, [start, end], [level, level], colour=NEUTRAL)


def _sizes(plan: Plan, counts: list[int]) -> Table:
    def people(clips: int, spread: float) -> str:
        needed = plan.size_with(clips, spread).participants
        return f"{needed:,}" if needed else "–"

    return Table(
        "plan.sizes",
        "Visits needed, by how much the clips differ",
        f"For {WANTED_POWER:.0%} power. A dash means that no number is enough.",
        ("Clips an agent", *(f"SD {spread:g}" for spread in _CLIP_SPREADS)),
        [(str(n), *(people(n, spread) for spread in _CLIP_SPREADS)) for n in counts],
    )


def _spreads(plan: Plan) -> Table:
    who = counted(plan.pilots, "simulated participant" if plan.simulated_pilots else "participant")
    source = (
        f"These come from the ratings of {who}, or are defaults where those cannot tell."
        if plan.pilots
        else f"These are defaults. A pilot of {FEWEST_PILOTS} people or more would replace them."
    )
    return Table(
        SPREADS_TABLE,
        "The spreads assumed",
        f"{source} Each is an SD in rating points.",
        ("Spread", "Name", "SD"),
        [
            (
                words + " (yours)" * (name in plan.changed),
                name,
                f"{getattr(plan.crowd.spreads, name):.2f}",
            )
            for name, words in SPREADS.items()
        ],
    )


def _method(plan: Plan) -> str:
    layout = plan.layout
    return (
        f"The design has {counted(layout.agents, 'agent')}, {counted(layout.tasks, 'task')} and "
        f"{counted(layout.conditions, 'condition')}. Each person rates "
        f"{counted(layout.viewings_each, 'clip')}, with "
        f"{counted(layout.answers_per_clip, 'answer')} to a clip, in a visit of "
        f"{plan.visit_s / 60:.1f} minutes. One {plan.crowd.factor} is above the others, and the "
        "test is that of the Results page, at the 5% level. The curves follow "
        "from how that test's estimates vary between studies, each with clips of its own."
    )
