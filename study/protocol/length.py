"""How long a visit takes."""

from collections.abc import Sequence
from statistics import fmean

from study.clips.clip import Clip, Segment
from study.design.settings import Condition, Settings
from study.protocol.schedule import comparable_groups, comparisons_per_visit, rated_clips, windows

# In the CHARM study's data, the 28 items took a median of 255 s, and a prompt was open for a mean
# of 1.4 s, timeouts included. The other allowances are estimates.
ITEM_S = 9.1
RATING_S = 1.4
READ_CHARACTERS_A_SECOND = 20.0
PAGE_S = 6.0
DECISION_S = 5.0
# In the comparisons of a study with more tasks, the caption alone names the others.
MOST_OVERVIEWS = 3


def rating_length_s(clip: Clip, parts: Sequence[Segment], condition: Condition | None) -> float:
    """The time to watch and rate these consecutive windows."""
    if not parts:
        return 0.0
    waits = 1 if condition == Condition.UNPAUSED else len(parts)
    return (parts[-1].stop - parts[0].start) / clip.fps + waits * RATING_S


def pair_length_s(clips: Sequence[Clip], settings: Settings) -> float:
    steps = settings.comparisons.segment_steps
    return fmean(min(steps, clip.steps) / clip.fps for clip in clips) + DECISION_S


def visit_length_s(settings: Settings, clips: Sequence[Clip], items: int = 28) -> float:
    """The expected time from consent to thanks. `items` is the questionnaire's length."""
    visit = settings.visit
    total_s = PAGE_S + len(settings.consent.text) / READ_CHARACTERS_A_SECOND
    total_s += visit.ask_repeat * PAGE_S + visit.questionnaire * items * ITEM_S
    rated, groups = rated_clips(clips, settings), comparable_groups(clips, settings)
    overviews = 0
    if rollouts := min(settings.ratings.rollouts, len(rated)):
        overviews = min(rollouts, len({clip.task for clip in rated}))
        cases = [(c, windows(c, settings), k) for c in rated for k in settings.ratings.conditions]
        total_s += rollouts * (PAGE_S + fmean(rating_length_s(*case) for case in cases))
        practice_s = fmean(rating_length_s(clip, parts[:1], None) for clip, parts, _ in cases)
        total_s += visit.practice * (practice_s + PAGE_S)
    if pairs := comparisons_per_visit(groups, settings):
        ids = {segment.clip for group in groups for segment in group}
        compared = [clip for clip in clips if clip.id in ids]
        overviews = max(overviews, min(MOST_OVERVIEWS, len({clip.task for clip in compared})))
        total_s += (pairs + visit.practice) * pair_length_s(compared, settings)
        total_s += (1 + visit.practice) * PAGE_S
    return total_s + overviews * PAGE_S
