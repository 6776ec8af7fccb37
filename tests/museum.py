"""A visit of the preset `compare`, made from outside with real keys."""

import time

from study.protocol.stages.stage import DOUBLE_PRESS_S
from tests.xserver import CARD_RIM, PATIENCE_S, START_BUTTON, eventually

# What is asked, in order, up to the last pair. NEXT is no answer: it turns a shared page.
QUESTION, RATING, PAIR, NEXT = "question", "rating", "pair", "next"
ONE_ROBOT = [*[RATING] * 4, *[QUESTION] * 4, NEXT]
VISIT = [*[QUESTION] * 6, NEXT, *ONE_ROBOT, *ONE_ROBOT, *[PAIR] * 3]
ANSWERS = len(VISIT) - VISIT.count(NEXT)


def settle(screen):
    """Wait until a page takes presses, and has finished drawing."""
    time.sleep(DOUBLE_PRESS_S + 0.05)
    screen.x.sync()
    while screen.drawn(0.02)[1]:
        pass


def moved_on(screen, kind, timeout_s=PATIENCE_S):
    """When the screen showed that it had taken an answer; None if it did not in time.

    A page of questions stands still until then.
    """
    if kind in (RATING, PAIR):
        return screen.wait(CARD_RIM, amber=False, timeout_s=timeout_s)
    until = time.perf_counter() + timeout_s
    while True:
        at, areas = screen.drawn(until - time.perf_counter())
        if areas or at > until:
            return at if areas else None


def answers_due(screen, language_key):
    """Consent, and then yield the kind of each answer once a digit would give it."""
    # On a busy machine the buttons can show a moment before they take presses.
    eventually(
        lambda: screen.key(language_key) and screen.wait(START_BUTTON, amber=False, timeout_s=10)
    )
    for key in ("1", "2", "Return", "1"):
        settle(screen)
        screen.key(key)
        assert moved_on(screen, NEXT)
    for kind in VISIT:
        if kind in (RATING, PAIR):
            screen.walk_to_prompt()
            screen.wait_for_prompt()
        else:
            settle(screen)
        if kind == NEXT:
            screen.key("Return")
        else:
            yield kind
