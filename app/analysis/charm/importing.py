"""Importing a CHARM checkout: read it all, score it with the density reward, then store it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.analysis.findings import Progress, Role, Statement
from modeling.agents.density import score_against_successes, state_actions
from study.errors import StudyError
from study.folder import Study
from study.tables.charm.checkout import read_checkout
from study.tables.charm.rollouts import Rollout, read_rollout
from study.tables.charm.storing import Added, clip_of, store_checkout


def import_charm(source: str | Path, folder: str | Path) -> Iterator[Progress | Statement]:
    """Add a checkout to the study in `folder`, making it if need be. Ends with what was added."""
    participants = read_checkout(Path(source))
    with Study.open_or_create(folder, "charm") as study, study.open_store() as store:
        store.require_kind(simulated=False)
        watched = []
        for done, participant in enumerate(participants):
            yield Progress(0.4 * done / len(participants), f"Reading {participant.label}")
            watched.append(
                (participant, list(filter(None, map(read_rollout, participant.rollouts))))
            )
        stored = {clip.id for clip in store.clips()}
        rollouts = [rollout for _, theirs in watched for rollout in theirs]
        tasks = sorted(
            {r.task for p, own in watched for r in own if clip_of(p, r).id not in stored}
        )
        packed, unscored = {}, []
        for done, task in enumerate(tasks):
            yield Progress(0.4 + 0.55 * done / len(tasks), f"Scoring {task}")
            of_task = [rollout for rollout in rollouts if rollout.task == task]
            rewards = _density_rewards(of_task)
            unscored += [] if rewards else [task]
            for number, rollout in enumerate(of_task):
                reward = rewards[number].astype("f") if rewards else None
                packed[rollout.folder] = replace(rollout.steps, reward=reward).to_bytes()
        yield Progress(0.95, "Storing")
        added = store_checkout(store, watched, packed)
    yield Statement("charm.imported", Role.RESULT, _message(added))
    if unscored:
        yield Statement(
            "charm.unscored",
            Role.LIMIT,
            f"The rollouts of {', '.join(unscored)} have no reward: it is learned from a task's "
            "successful rollouts, and fewer than two succeeded.",
        )


def _density_rewards(rollouts: Sequence[Rollout]) -> list[np.ndarray] | None:
    succeeded = [rollout.succeeded for rollout in rollouts]
    if sum(succeeded) < 2:
        return None
    steps = [state_actions(r.steps.observations, np.asarray(r.steps.actions)) for r in rollouts]
    usual = np.bincount([each.shape[1] for each in steps]).argmax()
    for rollout, each in zip(rollouts, steps, strict=True):
        if each.shape[1] != usual:
            raise StudyError(
                f"{rollout.folder}: has {each.shape[1]} numbers a step, and the task's other "
                f"rollouts have {usual}."
            )
    return score_against_successes(steps, succeeded)


def _message(added: Added) -> str:
    if added == Added():
        return "The study already has all of it. Nothing was added."
    return (
        f"Added {added.participants:,} participants, {added.answers:,} answers and "
        f"{added.timeouts:,} timeouts. The {added.full:,} answers to full windows are fitted."
    )
