"""What the kiosks have shown so far, for the schedule to balance. Practice is never counted."""

from collections import Counter

from study.clips.clip import Segment
from study.store.store import Store
from study.trials import TRIAL_KINDS


def visits_by_arm(store: Store) -> dict[tuple[str | None, ...], int]:
    """The visits that got as far as a trial, by condition, block order and agent order."""
    reached = " OR ".join(
        f"EXISTS (SELECT 1 FROM {kind.name} WHERE visit = v.id AND NOT practice)"
        for kind in TRIAL_KINDS
    )
    rows = store.query(
        "SELECT condition, block_order, agent_order, count(*) FROM visits v "
        f"WHERE source != 'imported' AND ({reached}) GROUP BY 1, 2, 3"
    )
    return {tuple(arm): count for *arm, count in rows}


def rollouts_by_clip(store: Store) -> dict[str, int]:
    rows = store.query(
        "SELECT clip, count(*) FROM ratings WHERE start = 0 AND NOT practice GROUP BY 1"
    )
    return dict(rows)


def randomly_compared(store: Store) -> Counter[Segment]:
    shown: Counter[Segment] = Counter()
    for side in ("left", "right"):
        for clip, start, stop, count in store.query(
            f"SELECT {side}_clip, {side}_start, {side}_stop, count(*) FROM comparisons "
            "WHERE NOT practice AND chosen_by = 'random' GROUP BY 1, 2, 3"
        ):
            shown[Segment(clip, start, stop)] += count
    return shown
