"""From a checkout's people to a study's records: all or nothing, and safe to repeat."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from study.clips.clip import Clip
from study.design.settings import Pausing
from study.records import Response, Source, TrialStatus, Visit, VisitStatus, derived_id, timestamp
from study.store import Store
from study.tables.charm.checkout import Participant, published_questionnaire
from study.tables.charm.rollouts import Rollout
from study.trials.ratings import Rating

WINDOW_STEPS = 30
_AGENTS = {"dummy": "minimal", "optimal": "well"}
_ZONE = ZoneInfo("America/New_York")


@dataclass(frozen=True)
class Added:
    """What was new to the study. `full` of the `answers` are to full windows, and are fitted."""

    participants: int = 0
    answers: int = 0
    full: int = 0
    timeouts: int = 0


def clip_of(participant: Participant, rollout: Rollout) -> Clip:
    """Its id rests on where and when it was recorded, so it is the same in a rounded copy."""
    agent = rollout.folder.name.removeprefix("agent_")
    return Clip(
        name=f"{participant.label}-{rollout.task}-{agent}",
        task=rollout.task,
        agent=_AGENTS.get(agent, agent),
        steps=len(rollout.stamps),
        driver=f"the agent {agent!r} of the imported CHARM study",
        success=rollout.succeeded,
        id=derived_id("charm", participant.number, rollout.task, agent, _day(rollout.stamps[0])),
    )


def store_checkout(
    store: Store,
    watched: Sequence[tuple[Participant, Sequence[Rollout]]],
    packed_steps: Mapping[Path, bytes],
) -> Added:
    """`packed_steps` is by a rollout's folder, and may leave out the clips that are stored."""
    with store.transaction():
        store.require_kind(simulated=False)
        before = _counts(store)
        questionnaire = published_questionnaire().model_dump(mode="json")
        configuration = store.add_configuration({"questionnaire": questionnaire})
        for participant, rollouts in watched:
            if not rollouts:
                continue
            in_order = sorted(rollouts, key=lambda rollout: rollout.stamps[0])
            visit = _visit(participant, in_order, configuration)
            if store.is_deleted(visit.id):
                continue
            for rollout in in_order:
                store.add_clip(clip_of(participant, rollout), packed_steps.get(rollout.folder))
            store.add(visit)
            store.add_all(
                Response(id=derived_id(visit.id, item), visit=visit.id, item=item, value=value)
                for item, value in participant.responses.items()
            )
            ratings = list(_ratings(visit.id, participant, in_order))
            if 0 < store.add_all(ratings) < len(ratings):
                # A rollout that was missing last time may belong between two stored ones.
                for rating in ratings:
                    store.update(Rating, rating.id, position=rating.position)
        return Added(*(now - then for now, then in zip(_counts(store), before, strict=True)))


def _visit(participant: Participant, in_order: Sequence[Rollout], configuration: str) -> Visit:
    last = in_order[-1]
    return Visit(
        id=derived_id("charm", participant.number, _day(in_order[0].stamps[0])),
        source=Source.IMPORTED,
        status=VisitStatus.COMPLETED,
        configuration=configuration,
        label=participant.label,
        condition=Pausing.PAUSED,
        started_at=_time(in_order[0].stamps[0]),
        ended_at=_time(max([last.stamps[-1], *(a.header.stamp for a in last.answers.values())])),
    )


def _ratings(visit: str, participant: Participant, in_order: Sequence[Rollout]) -> Iterator[Rating]:
    position = 0
    for rollout in (rollout for rollout in in_order if rollout.answers):
        clip = clip_of(participant, rollout).id
        for window, (start, stop) in rollout.windows.items():
            answer = rollout.answers.get(window)
            yield Rating(
                id=derived_id(clip, window),
                visit=visit,
                at=_time(answer.header.stamp) if answer else None,
                position=position,
                status=TrialStatus.ANSWERED if answer else TrialStatus.TIMED_OUT,
                clip=clip,
                window=window,
                start=start,
                stop=stop,
                full_window=stop - start == WINDOW_STEPS,
                value=answer.value if answer else None,
                delay_s=answer.delay if answer else None,
            )
            position += 1


def _counts(store: Store) -> tuple[int, ...]:
    answers = store.count(Rating, status=TrialStatus.ANSWERED)
    full = store.count(Rating, status=TrialStatus.ANSWERED, full_window=True)
    return store.count(Visit), answers, full, store.count(Rating) - answers


def _time(stamp: float) -> str:
    return timestamp(datetime.fromtimestamp(stamp, _ZONE))


def _day(stamp: float) -> str:
    return _time(stamp)[:10]
