"""Studies of tiny clips, and a way to walk a protocol through them."""

import shutil
from contextlib import contextmanager
from itertools import combinations

from study.design.questions import Control, Reply
from study.folder import Study
from study.protocol import Button, Device, ManualClock, Setup, VisitMachine
from study.protocol.screens import (
    Consent,
    Debriefing,
    Entry,
    Pair,
    Question,
    RepeatQuestion,
    Rollout,
)
from study.protocol.segments import PairRule, comparable_groups
from study.trials.comparisons import Outcome
from tests.inputs.films import write_clip

TASKS = "nut_assembly", "coffee_preparation"
AGENTS = "minimal", "medium", "well"
BARE = {"visit.questionnaire": False, "visit.ask_repeat": False, "visit.practice": False}
RATINGS_ONLY = BARE | {"comparisons.count": 0}
PAIRS_ONLY = BARE | {"ratings.rollouts": 0}


def tiny_study(folder):
    """Twelve clips of 300 steps: two for each task and agent."""
    study = Study.create(folder)
    shutil.rmtree(study.clips_folder)
    for task in TASKS:
        for agent in AGENTS:
            for take in "12":
                name = f"{task}-{agent}-{take}"
                write_clip(study.clips_folder / name, task=task, agent=agent, steps=300)
    return study


@contextmanager
def opened(study, changes=None, **options):
    if changes:
        study.change_settings(changes)
    with study.open_store() as store:
        store.query("PRAGMA synchronous = OFF")
        protocol = VisitMachine(
            Setup.read(study), store, ManualClock(), kiosk="hall", seed=1, **options
        )
        protocol.rows = store.query
        protocol.store = store
        yield protocol


def usual_reply(item):
    if item.control == Control.TEXT_BOX:
        return Reply(text="Ask Ada Lovelace")
    usual = Reply(chosen=(1,)) if item.control == Control.TICK_BOXES else Reply(item.values[0])
    return item.right_reply or usual


def usual_choice(screen):
    """None where there is nothing to do but watch."""
    match screen:
        case Rollout(prompt=None) | Pair(asking=False):
            return None
        case Rollout():
            return 1
        case Question() if screen.one_press:
            return (screen.items[0].right_reply or Reply(1)).value
        case Question():
            left = [i for i, reply in enumerate(screen.replies) if reply.skipped]
            return Entry(left[0], usual_reply(screen.items[left[0]])) if left else Button.NEXT
        case Debriefing(deleted=False):
            return Button.KEEP
        case Pair():
            return Outcome.LEFT
        case Consent(ticked) if not all(ticked):
            return ticked.index(False)
        case RepeatQuestion():
            return Button.NO
    return Button.NEXT


def press(protocol, choice, after_s=1.0):
    protocol.wait(max(after_s, protocol.guarded_s + 0.01))
    assert protocol.press(choice, Device.TOUCH), protocol.screen


def walk(protocol, until):
    """Answer until the screen is of this type, or passes this test. Gives the screens seen."""
    reached = (lambda screen: isinstance(screen, until)) if isinstance(until, type) else until
    seen = [protocol.screen]
    while not reached(protocol.screen):
        assert len(seen) < 3000, "never reached"
        if (choice := usual_choice(protocol.screen)) is None:
            protocol.wait()
        else:
            press(protocol, choice)
        seen.append(protocol.screen)
    protocol.shown()
    return seen


def asking(screen):
    return bool(getattr(screen, "prompt", None) or getattr(screen, "asking", None))


def comparable_pairs(clips, settings):
    """Every pair that the kiosk may show, once, in either order."""
    rule = PairRule(clips, settings.comparisons)
    for group in comparable_groups(clips, settings):
        yield from (pair for pair in combinations(group, 2) if rule.allows(*pair))
