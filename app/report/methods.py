"""The procedure, as a paper's methods section would give it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from app.analysis.findings import Table
from app.report import design_sentences
from app.report.procedure import Block, Procedure, Version, in_some, varying
from study.design.questionnaire import When
from study.design.settings import Pausing
from study.plurals import counted, listed
from study.protocol.schedule import BlockOrder
from study.trials.comparisons import PairSource

_DURING_A_PROMPT = {Pausing.PAUSED: "paused", Pausing.UNPAUSED: "kept moving"}
_FIRST = {BlockOrder.RATINGS_FIRST: "ratings", BlockOrder.COMPARISONS_FIRST: "comparisons"}
_LEFT_OUT = {
    "not_debriefed": ("visit", " that never reached the debriefing"),
    "excluded": ("excluded participant", ""),
    "ineligible": ("ineligible participant", ""),
    "failed_attention": ("participant", " who failed an attention check"),
    "repeat_visit": ("repeat visit", ""),
}


def methods(procedure: Procedure) -> str:
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in _sentences(procedure))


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
    yield from design_sentences.languages(procedure)
    yield from design_sentences.conditions(procedure)
    yield from design_sentences.questions(procedure, When.BEFORE)
    if procedure.ratings:
        yield from _ratings(procedure.ratings)
        yield from design_sentences.questions(procedure, When.AFTER_CLIP)
        yield from design_sentences.questions(procedure, When.AFTER_AGENT)
    if procedure.comparisons:
        yield from _comparisons(procedure.comparisons)
    if orders := [(_FIRST[o], n) for o in BlockOrder if (n := procedure.block_orders[o])]:
        firsts = (f"{block} came first in {counted(n, 'visit')}" for block, n in orders)
        yield ", and ".join(firsts) + "."
    yield from design_sentences.questions(procedure, When.END)
    yield from design_sentences.checks(procedure)
    yield from design_sentences.debriefing(procedure)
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


def _ratings(block: Block) -> Iterator[str]:
    versions = block.versions
    planned = varying(versions, lambda v: counted(v.settings.ratings.rollouts, "rollout"))
    yield f"{_amount(block, 'rollout', planned)} to rate, {_pool(block)}."
    if grouped := [v for v in versions if v.design.groups_by_agent(v.condition)]:
        yield (
            f"{in_some(grouped, versions)}each agent's clips were shown together, with the agents' "
            "order balanced across people."
        )
    whole = [version for version in versions if version.settings.ratings.whole_clips]
    if whole:
        yield f"{in_some(whole, versions)}each clip played whole, and then {_asking(whole, 'it')}."
        if block.with_sound:
            yield f"Sound was played for {counted(block.with_sound, 'clip')}."
    if windowed := [version for version in versions if not version.settings.ratings.whole_clips]:
        if any(version.settings.ratings.max_windows for version in windowed):
            yield f"A rollout ended after {varying(windowed, _length_of_a_rollout)}."
        window = varying(windowed, lambda version: version.window)
        asking = _asking(windowed, "the part just shown")
        yield f"{in_some(windowed, versions)}every {window}, {asking}."
        pausing: Counter[Pausing] = Counter()
        for version in windowed:
            pausing[version.settings.ratings.conditions[0]] += version.visits
        used = [(words, pausing[kind]) for kind, words in _DURING_A_PROMPT.items() if pausing[kind]]
        robot = " and ".join(w + f" in {counted(n, 'visit')}" * (len(used) > 1) for w, n in used)
        yield f"Meanwhile the robot {robot}."
    yield "The delay ran from the prompt's first paint to the press."


def _asking(versions: Sequence[Version], what: str) -> str:
    timeout = varying(versions, lambda v: f"{v.settings.ratings.timeout_s:g} s")
    return (
        f"{varying(versions, _prompt)} asked for a rating of {what}, on five faces from "
        f"{varying(versions, _scale)}, and waited for up to {timeout}"
    )


def _comparisons(block: Block) -> Iterator[str]:
    versions = block.versions
    planned = varying(versions, lambda v: counted(v.settings.comparisons.count, "pair"))
    timeout = varying(versions, lambda v: f"{v.settings.comparisons.timeout_s:g} s")
    answers = varying(versions, lambda v: listed(f"“{label}”" for label in v.outcome_labels))
    yield f"{_amount(block, 'pair', planned)} to compare, {_pool(block)}."
    yield (
        f"A pair showed {varying(versions, lambda v: v.pair_shows)}, side by side with the sides "
        f"at random, and could be replayed. The answers were {answers}; a pair could also be "
        f"skipped, and timed out {timeout} after its latest playing."
    )
    if apart := [version for version in versions if version.settings.comparisons.different_agents]:
        yield f"{in_some(apart, versions)}the two clips were always of different agents."
    wholes = [version.settings.comparisons.whole_clips for version in versions]
    if any(wholes) and block.with_sound:
        yield "A pair of whole clips with sound played the left one, and then the right."
    if not all(wholes):
        yield (
            "Stages were matched on progress where all of a task's clips recorded it, and "
            "otherwise on the time from the start."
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
    for reason, (noun, rest) in _LEFT_OUT.items():
        if procedure.left_out[reason]:
            left_out.append(counted(procedure.left_out[reason], noun) + rest)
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
