"""The clips as the learned reward sees them."""

from collections.abc import Iterator

import numpy as np
from moocore import is_nondominated
from scipy.ndimage import uniform_filter1d

from app.analysis.findings import NEUTRAL, Axis, Figure, Mark, Series
from app.analysis.live_reward.fit import Fit, estimate
from app.analysis.live_reward.people_figures import CHOSEN, Cloud
from app.analysis.mobt.feature_cache import CachedClip
from app.analysis.mobt.tables import orientation_caveat
from study.clips.clip import Segment

_SMOOTHING_S = 0.5
_MOST_STEPS_DRAWN = 300
_MOST_TASKS_DRAWN = 4
_MOST_CANDIDATES = 30


def front_figure(fit: Fit, axes: np.ndarray) -> Figure:
    """`axes` are those of conflict, which place the clips when two axes cannot show them all."""
    model, clips = fit.reward, fit.clips
    utilities = fit.clip_values @ model.term_weights.T
    unit = "log odds" if model.itemised else "reward a step"
    tasks = np.array([cached.clip.task.replace("_", " ") for cached in clips])
    also = "" if model.itemised else ", and to draw the reward along it"
    title, best_of = "The clips, and their Pareto front", "Pareto front"
    placed = "Each point is a clip, placed against the average one."
    reading = f"{placed} No clip of its task beats one on the front"
    if model.objectives == 1:
        x, y = np.argsort(np.argsort(utilities[:, 0])) + 1.0, utilities[:, 0]
        labels = "Rank, from the worst", f"Worth ({unit})"
        title, best_of, reading = "The clips, ranked", "Best", placed
    elif model.objectives == 2:
        x, y = utilities.T
        labels = f"Objective 1 ({unit})", f"Objective 2 ({unit})"
        reading += " in both objectives."
    else:
        x, y = utilities @ axes[0], utilities.mean(axis=1)
        labels = f"Conflict, axis 1 ({unit})", f"Overall quality ({unit})"
        reading += (
            " in every objective. The places are identified, but which clips are on the front "
            "depends on the chosen orientation."
        )

    def points(label: str, rows: np.ndarray, colour: int) -> Series:
        wholes = [Segment(clips[i].clip.id, 0, clips[i].clip.steps) for i in rows]
        return Series(
            label, Mark.POINTS, x[rows].tolist(), y[rows].tolist(), colour=colour, segments=wholes
        )

    series = []
    on_front = np.zeros(len(clips), dtype=bool)
    for colour, task in enumerate(np.unique(tasks)):
        rows = np.flatnonzero(tasks == task)
        best = utilities[rows]
        front = rows[
            is_nondominated(best, maximise=True, keep_weakly=True)
            if model.objectives > 1
            else best[:, 0] == best.max()
        ]
        on_front[front] = True
        front = front[np.argsort(x[front])]
        series.append(points(f"{best_of}, {task}".removesuffix(", "), front, colour))
        if model.objectives == 2:
            series.append(
                Series("", Mark.LINE, x[front].tolist(), y[front].tolist(), colour=colour)
            )
            if fit.truth is not None:
                true = fit.clip_values[rows] @ fit.truth.term_weights.T
                true = true[is_nondominated(true, maximise=True)]
                across, up = true[np.argsort(true[:, 0])].T.tolist()
                mark = Mark.DASHED if len(true) > 1 else Mark.POINTS
                label = f"Planted front, {task}".removesuffix(", ")
                series.append(Series(label, mark, across, up, colour=len(set(tasks)) + colour))
    series.append(points("Other clips", np.flatnonzero(~on_front), NEUTRAL))
    hint = f"Click a clip to watch it{also}."
    return Figure(
        "reward.front", title, reading, Axis(labels[0]), Axis(labels[1]), series, hint=hint
    )


def along_figures(fit: Fit, followed: list[str], cloud: Cloud | None) -> Iterator[Figure]:
    """One clip of each task: the first in `followed`, or else one that is then added to it."""
    if fit.reward.itemised:
        return
    long = {cached.clip.id: cached for cached in fit.clips if cached.clip.steps > 1}
    tasks = [long[clip].clip.task for clip in followed if clip in long]
    tasks += sorted({cached.clip.task for cached in long.values()})
    for task in sorted(list(dict.fromkeys(tasks))[:_MOST_TASKS_DRAWN]):
        clips = {clip: cached for clip, cached in long.items() if cached.clip.task == task}
        if clips.keys().isdisjoint(followed):
            some = list(clips.values())[:: -(-len(clips) // _MOST_CANDIDATES)]
            followed.append(max(some, key=lambda cached: _eventfulness(fit, cached)).clip.id)
        yield _along_figure(fit, next(clips[clip] for clip in followed if clip in clips), cloud)


def _eventfulness(fit: Fit, cached: CachedClip) -> tuple[bool, float]:
    rewards = fit.step_values(cached) @ fit.reward.weights.T
    return bool(cached.clip.success), float(rewards.std(axis=0).sum())


def _along_figure(fit: Fit, cached: CachedClip, cloud: Cloud | None) -> Figure:
    """Each objective or, if a person is singled out, their overall quality beside the average's."""
    reward, clip = fit.reward, cached.clip
    stride = -(-clip.steps // _MOST_STEPS_DRAWN)
    window = max(round(_SMOOTHING_S * clip.fps), stride)
    features = uniform_filter1d(fit.step_values(cached), window, axis=0)[::stride]
    features -= features.mean(axis=0)
    steps = range(0, stride * len(features), stride)
    title, series, hint = f"The reward along {cached.name}", [], ""
    reading = (
        f"averaged over {window} steps, with its 95% band. Only its rises and falls mean anything, "
        "so it is drawn about its mean."
    )
    if cloud and cloud.chosen:
        (person,) = cloud.chosen
        name, hint = cloud.participants[person].name, cloud.about_chosen()
        own = cloud.people.term_draws(person)[..., : features.shape[1]].mean(axis=1)
        average = (features @ reward.weights.mean(axis=0)).tolist()
        series += [
            Series(name, Mark.LINE, steps, *estimate(own @ features.T), CHOSEN),
            Series("The average person", Mark.DASHED, steps, average, colour=NEUTRAL),
        ]
        title = f"Participant {name}'s reward along {cached.name}"
        reading = f"How good this person finds each moment overall, {reading}"
    else:
        for row, name in enumerate(fit.objective_names):
            found = estimate(reward.weight_draws[:, row] @ features.T)
            series.append(Series(name, Mark.LINE, steps, *found, row))
            if fit.truth is not None:
                planted = (features @ fit.truth.weights[row]).tolist()
                series.append(Series(f"{name}, planted", Mark.DASHED, steps, planted, colour=row))
        reading = f"The reward of {fit.whose}, {reading}{orientation_caveat(reward.objectives)}"
    axes, video = (Axis("Step"), Axis("Reward a step (log odds)")), Segment(clip.id, 0, clip.steps)
    key = f"reward.along.{clip.task}"
    return Figure(key, title, reading, *axes, series, video=video, hint=hint)
