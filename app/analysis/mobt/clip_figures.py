"""The clips as the learned reward sees them."""

from collections.abc import Iterator

import numpy as np
from moocore import is_nondominated
from scipy.ndimage import uniform_filter1d

from app.analysis.findings import NEUTRAL, Axis, Figure, Mark, Series
from app.analysis.mobt.feature_cache import CachedClip
from app.analysis.mobt.fitted import Fitted
from study.clips.clip import Segment

_SMOOTHING_S = 0.5
_MOST_STEPS_DRAWN = 300
_MOST_TASKS_DRAWN = 4


def front_figure(fitted: Fitted, axes: np.ndarray) -> Figure:
    """`axes` are those of conflict, which place the clips when two axes cannot show them all."""
    model, clips = fitted.model, fitted.answers.clips
    if model.itemised:
        names, own_tasks = zip(*((cached.name, cached.clip.task) for cached in clips), strict=True)
        others = np.zeros((len(clips), len(model.terms) - len(model.terms.items)))
        indicators = model.terms.beside_items(names, others, own_tasks)
        utilities, unit = indicators @ model.term_weights.T, "log odds"
    else:
        # A mean, since adding a constant to the reward would reorder sums of unequal length.
        features = np.array([cached.steps(model.features).mean(axis=0) for cached in clips])
        features -= features.mean(axis=0)
        utilities, unit = model.utilities(features), "reward a step"
    tasks = np.array([cached.clip.task.replace("_", " ") for cached in clips])
    also = "" if model.itemised else ", and to draw the reward along it"
    reading = (
        "Each point is a clip, placed against the average one. No clip of its task beats one on "
        "the front"
    )
    if model.objectives == 1:
        x, y = np.argsort(np.argsort(utilities[:, 0])) + 1.0, utilities[:, 0]
        labels, reading = ("Rank, from the worst", f"Utility ({unit})"), reading + "."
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
        series.append(points(f"Pareto front, {task}".removesuffix(", "), front, colour))
        if model.objectives == 2:
            series.append(
                Series("", Mark.LINE, x[front].tolist(), y[front].tolist(), colour=colour)
            )
            if fitted.truth is not None:
                true = fitted.truth.utilities(features[rows])
                true = true[is_nondominated(true, maximise=True)]
                across, up = true[np.argsort(true[:, 0])].T.tolist()
                mark = Mark.DASHED if len(true) > 1 else Mark.POINTS
                label = f"Planted front, {task}".removesuffix(", ")
                series.append(Series(label, mark, across, up, colour=len(set(tasks)) + colour))
    series.append(points("Other clips", np.flatnonzero(~on_front), NEUTRAL))
    title = "The clips, and their Pareto front"
    hint = f"Click a clip to watch it{also}."
    return Figure("mobt.front", title, reading, Axis(labels[0]), Axis(labels[1]), series, hint=hint)


def along_figures(fitted: Fitted, followed: list[str]) -> Iterator[Figure]:
    """One clip of each task: the first in `followed`, or else one that is then added to it."""
    if fitted.model.itemised:
        return
    long = {cached.clip.id: cached for cached in fitted.answers.clips if cached.clip.steps > 1}
    tasks = [long[clip].clip.task for clip in followed if clip in long]
    tasks += sorted({cached.clip.task for cached in long.values()})
    for task in sorted(list(dict.fromkeys(tasks))[:_MOST_TASKS_DRAWN]):
        clips = {clip: cached for clip, cached in long.items() if cached.clip.task == task}
        if clips.keys().isdisjoint(followed):
            followed.append(max(clips, key=lambda clip: _eventfulness(fitted, clips[clip])))
        yield _along_figure(fitted, next(clips[clip] for clip in followed if clip in clips))


def _eventfulness(fitted: Fitted, cached: CachedClip) -> tuple[bool, float]:
    rewards = fitted.model.utilities(cached.steps(fitted.model.features))
    return bool(cached.clip.success), float(rewards.std(axis=0).sum())


def _along_figure(fitted: Fitted, cached: CachedClip) -> Figure:
    model, clip = fitted.model, cached.clip
    stride = -(-clip.steps // _MOST_STEPS_DRAWN)
    window = max(round(_SMOOTHING_S * clip.fps), stride)
    features = uniform_filter1d(cached.steps(model.features), window, axis=0)[::stride]
    features -= features.mean(axis=0)
    steps = range(0, stride * len(features), stride)
    series = []
    for row, name in enumerate(fitted.objective_names):
        mean, low, high = fitted.estimate(model.weight_draws[:, row] @ features.T)
        series.append(Series(name, Mark.LINE, steps, mean, low, high, row))
        if fitted.truth is not None:
            planted = fitted.truth.utilities(features)[:, row].tolist()
            series.append(Series(f"{name}, planted", Mark.DASHED, steps, planted, colour=row))
    return Figure(
        f"mobt.along.{clip.task}",
        f"The reward along {cached.name}",
        f"The learned reward, averaged over {window} steps, with its 95% band. Only its rises and "
        f"falls mean anything, so it is drawn about its mean.{fitted.orientation_caveat}",
        Axis("Step"),
        Axis("Reward a step (log odds)"),
        series,
        video=Segment(clip.id, 0, clip.steps),
    )
