"""The procedure, as a paper's methods section would give it."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from app.analysis.findings import Table
from app.report.procedure import Block, Procedure, Version, varying
from study.design.settings import Pausing
from study.plurals import counted, listed
from study.protocol.schedule import BlockOrder
from study.trials.comparisons import PairSource

_DURING_A_PROMPT = {Pausing.PAUSED: "paused", Pausing.UNPAUSED: "kept moving"}
_FIRST = {BlockOrder.RATINGS_FIRST: "ratings", BlockOrder.COMPARISONS_FIRST: "comparisons"}


def methods(procedure: Procedure) -> str:
    return " ".join(_sentences(procedure))


def clips_table(procedure: Procedure) -> Table | None:
    shown = [block.clips for block in (procedure.ratings, procedure.comparisons) if block]
    if not shown:
        return None
    clips = pd.concat(shown).drop_duplicates("clip").sort_values("name")
    succeeded = clips["success"].map({True: "yes", False: "no"}).fillna("not known")
    cells = clips[["name", "task", "agent", "driver"]].assign(won=succeeded, steps=clips["steps"])
    return Table(
        "clips",
        "The clips",
        "Each clip that was shown in a trial. An edited clip counts as another.",
        ("Clip", "Task", "Agent", "Driven by", "Succeeded", "Steps"),
        cells.astype(str).to_numpy().tolist(),
    )


def _sentences(procedure: Procedure) -> Iterator[str]:
    if procedure.versions:
        yield _visits(procedure)
    if procedure.items:
        yield _questionnaire(procedure)
    if procedure.ratings:
        yield from _ratings(procedure.ratings, procedure.conditions)
    if procedure.comparisons:
        yield from _comparisons(procedure.comparisons)
    if orders := [(_FIRST[o], n) for o in BlockOrder if (n := procedure.block_orders[o])]:
        firsts = (f"{block} came first in {counted(n, 'visit')}" for block, n in orders)
        yield ", and ".join(firsts).capitalize() + "."
    if procedure.imported:
        yield (
            f"The answers of {counted(procedure.imported, 'participant')} were imported. Atrium "
            "does not know how those were collected, so describe that from their source."
        )
    if procedure.versions or procedure.imported:
        yield _fitted(procedure)


def _visits(procedure: Procedure) -> str:
    visits = counted(sum(version.visits for version in procedure.versions), "visit")
    app = f"Atrium {listed(procedure.app_versions)}".strip()
    if procedure.simulated:
        return f"Simulated participants, not people, made {visits} through the protocol of {app}."
    when = ""
    if days := procedure.days:
        when = f" from {days[0]} to {days[-1]}" if days[1:] else f" on {days[0]}"
    return f"Participants gave consent and made {visits} to a kiosk that ran {app}{when}."


def _questionnaire(procedure: Procedure) -> str:
    items = varying(procedure.versions, lambda version: counted(version.items, "item"))
    domains = listed(item.domain for item in procedure.items)
    return f"They were first asked {items} about themselves, on {domains}."


def _ratings(block: Block, conditions: Counter[str]) -> Iterator[str]:
    versions = block.versions
    planned = varying(versions, lambda v: counted(v.settings.ratings.rollouts, "rollout"))
    yield f"{_amount(block, 'rollout', planned)} to rate, {_pool(block)}."
    if any(version.settings.ratings.max_windows for version in versions):
        yield f"A rollout ended after {varying(versions, _length_of_a_rollout)}."
    window = varying(versions, lambda v: counted(v.settings.ratings.window_steps, "step"))
    prompt = varying(versions, _prompt)
    timeout = varying(versions, lambda v: f"{v.settings.ratings.timeout_s:g} s")
    yield (
        f"Every {window}, {prompt} asked for a rating of the stretch just shown, on five faces "
        f"from {varying(versions, _scale)}, and waited for up to {timeout}."
    )
    used = [(words, conditions[c]) for c, words in _DURING_A_PROMPT.items() if conditions[c]]
    robot = " and ".join(w + f" in {counted(n, 'visit')}" * (len(used) > 1) for w, n in used)
    if robot:
        yield f"Meanwhile the robot {robot}."
    yield "The delay ran from the prompt's first paint to the press."


def _comparisons(block: Block) -> Iterator[str]:
    versions = block.versions
    planned = varying(versions, lambda v: counted(v.settings.comparisons.count, "pair"))
    length = varying(versions, lambda v: counted(v.settings.comparisons.segment_steps, "step"))
    timeout = varying(versions, lambda v: f"{v.settings.comparisons.timeout_s:g} s")
    answers = varying(versions, lambda v: listed(f"“{label}”" for label in v.outcome_labels))
    yield f"{_amount(block, 'pair', planned)} to compare, {_pool(block)}."
    yield (
        f"A pair showed up to {length} from the same stage of one task, side by side with the "
        f"sides at random, and could be replayed. The answers were {answers}; a pair could also "
        f"be skipped, and timed out {timeout} after its latest playing."
    )
    yield (
        "Stages were matched on progress where all of a task's clips recorded it, and otherwise "
        "on the time from the start."
    )
    if active := block.pairs[PairSource.ACTIVE]:
        yield (
            f"The model chose {active:,} of the {block.pairs.total():,} pairs, and the rest were "
            "balanced random ones."
        )
    else:
        yield "Pairs were drawn at random, in balance across people."


def _fitted(procedure: Procedure) -> str:
    blocks = (procedure.ratings, procedure.comparisons)
    left_out = ["practice trials"] * any(block and block.practice for block in blocks)
    left_out.append("unanswered trials")
    if procedure.short_windows:
        left_out.append("the short last windows of rollouts")
    for reason, noun in (("excluded", "excluded participant"), ("repeat_visit", "repeat visit")):
        if procedure.left_out[reason]:
            left_out.append(counted(procedure.left_out[reason], noun))
    text = f"The fits leave out {listed(left_out)}"
    if procedure.repeats_fitted:
        text += f", and include {counted(procedure.repeats_fitted, 'repeat visit')}"
    return text + "."


def _amount(block: Block, noun: str, planned: str) -> str:
    """What completed visits really held, since few clips make for fewer trials than planned."""
    if not block.per_visit:
        return f"A visit was to have {planned}"
    fewest = f"{block.per_visit[0]} to " if block.per_visit[1:] else ""
    return f"A completed visit had {fewest}{counted(block.per_visit[-1], noun)}"


def _pool(block: Block) -> str:
    clips = block.clips
    speeds = listed((f"{fps:g}" for fps in sorted(clips["fps"])), "or")
    return (
        f"drawn from {counted(len(clips), 'clip')} of {listed(clips['task'])} (agents: "
        f"{listed(clips['agent'])}) that played at {speeds} steps a second"
    )


def _length_of_a_rollout(version: Version) -> str:
    most = version.settings.ratings.max_windows
    return f"at most {counted(most, 'window')}" if most else "its last step"


def _prompt(version: Version) -> str:
    rate = version.settings.ratings.blink_hz
    return f"a prompt blinking at {rate:g} Hz" if rate else "a steady prompt"


def _scale(version: Version) -> str:
    labels = version.rating_labels
    return f"“{labels[0]}” (−2) to “{labels[-1]}” (2)"
