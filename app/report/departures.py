"""Where a study's procedure differs from the two papers'. The analyses add their own."""

from collections.abc import Iterator

from app.report.procedure import Block, Procedure, varying
from study.design.questionnaire import read_questionnaire
from study.design.settings import Pausing
from study.plurals import counted, listed
from study.trials.ratings import RATING_LABELS

_CHARM_TASKS = {"nut_assembly", "coffee_preparation"}
_NONE = "any of the paper's items"
_CHARM_AGENTS = 3
_CHARM_ROLLOUTS = 6
_CHARM_WINDOW_STEPS = 30
_CHARM_TIMEOUT_S = 5.0


def charm_departures(procedure: Procedure) -> Iterator[str]:
    if not (block := procedure.ratings):
        return
    if procedure.simulated:
        yield "The paper's participants were people in a public space. These are simulated."
    yield from _questionnaire(procedure)
    yield from _clips(block)
    yield from _prompts(block)
    moving = (v for v in block.versions if v.settings.ratings.conditions[0] == Pausing.UNPAUSED)
    if unpaused := sum(version.visits for version in moving):
        yield (
            "The paper's robot paused during each prompt. Here it kept moving in "
            f"{counted(unpaused, 'visit')}."
        )
    if block.practice:
        yield f"The paper describes no practice. Here {counted(block.practice, 'visit')} had one."
    if procedure.comparisons:
        yield "The paper's participants only rated. This study also asked for comparisons."


def mobt_departures(procedure: Procedure) -> Iterator[str]:
    if not (block := procedure.comparisons):
        return
    versions = block.versions
    judges = "simulated participants" if procedure.simulated else "people"
    yield (
        "The paper's answers came from a synthetic expert in GridWorld, LQR and MO-Hopper. Here "
        f"{judges} judged clips of {listed(block.clips['task'])}."
    )
    shown = varying(versions, lambda version: version.pair_shows)
    yield f"The paper draws pairs of trajectories from a pool. Here a pair showed {shown}."
    label = varying(versions, lambda v: f"“{v.outcome_labels[-1]}”")
    yield (
        f"The paper has four outcomes. Here “incomparable” was offered as {label}, and a pair "
        "could also be skipped or time out."
    )


def _questionnaire(procedure: Procedure) -> Iterator[str]:
    bundled = read_questionnaire().items
    if without := sum(version.visits for version in procedure.versions if not version.items):
        yield (
            f"The paper's participants all answered {len(bundled)} items about themselves. Here "
            f"{counted(without, 'visit')} had no questionnaire."
        )
    if not procedure.items:
        return
    if set(procedure.items) & set(bundled):
        yield (
            "The questionnaire follows the paper's constructs in Atrium's own words, which have "
            "not been validated."
        )
    if own := [item.id for item in procedure.items if item not in bundled]:
        yield f"These items were edited or added for this study: {listed(own)}."
    asked = {item.id for item in procedure.items}
    if dropped := [item.id for item in bundled if item.id not in asked]:
        some = f"these of the paper's items: {listed(dropped)}"
        yield f"Nobody was asked {some if len(dropped) < len(bundled) else _NONE}."


def _clips(block: Block) -> Iterator[str]:
    clips = block.clips
    if set(clips["task"]) != _CHARM_TASKS:
        yield (
            "The paper's tasks were nut assembly and coffee preparation. Here the ratings were of "
            f"{listed(clips['task'])}."
        )
    yield (
        f"The paper sampled rollouts of {_CHARM_AGENTS} BC-RNN agents a task, trained on human "
        f"demonstrations. Here {counted(len(clips), 'clip')} of "
        f"{counted(clips['agent'].nunique(), 'agent')} were rated; the table of clips says what "
        "drove each."
    )
    planned = sorted({version.settings.ratings.rollouts for version in block.versions})
    if (rollouts := list(block.per_visit or planned)) != [_CHARM_ROLLOUTS]:
        yield (
            f"In the paper each person rated {_CHARM_ROLLOUTS} rollouts. Here a visit had "
            f"{listed(map(str, rollouts), 'or')}."
        )
    if cut := sum(v.visits for v in block.versions if v.settings.ratings.max_windows):
        yield (
            "The paper played each rollout to its end. Here a limit on windows applied in "
            f"{counted(cut, 'visit')}."
        )


def _prompts(block: Block) -> Iterator[str]:
    versions = block.versions
    if any(version.window != counted(_CHARM_WINDOW_STEPS, "step") for version in versions):
        window = varying(versions, lambda version: version.window)
        yield f"The paper prompted every {_CHARM_WINDOW_STEPS} steps. Here it was every {window}."
    if any(v.settings.ratings.timeout_s != _CHARM_TIMEOUT_S for v in versions):
        timeout = varying(versions, lambda v: f"{v.settings.ratings.timeout_s:g} s")
        yield f"The paper's prompt waited {_CHARM_TIMEOUT_S:g} s. Here it waited {timeout}."
    if steady := sum(v.visits for v in versions if not v.settings.ratings.blink_hz):
        yield f"The paper's prompt blinked. Here it was steady in {counted(steady, 'visit')}."
    if any(v.rating_labels != list(RATING_LABELS.values()) for v in versions):
        labels = varying(versions, lambda v: f"“{', '.join(v.rating_labels)}”")
        yield f"The paper's faces ran from Very Dissatisfied to Very Satisfied. Here: {labels}."
