"""Means with every person's point beside them, and how comparisons went."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from app.analysis.findings import Axis, Figure, Mark, Series
from app.analysis.results.means import Mean, Tally, means_by
from app.analysis.results.measures import COMPARISON, RATING, Measure
from app.analysis.results.sentences import column_noun
from app.analysis.results.testing import Tested, varying_factors
from modeling.statistics.mixed import Estimate
from modeling.statistics.preferences import AgentPair
from modeling.statistics.terms import MOST_LEVELS

ModelMeans = Mapping[tuple[str, ...], Estimate | None]
_LONGEST_NAME = 18
_POINTS = "Each small point is one person's mean."


def means_figure(
    measure: Measure, columns: Sequence[str], means: Sequence[Mean], model_means: ModelMeans
) -> Figure:
    """The last of one or two `columns` runs along the axis, and any first one gives the colours."""
    places = sorted({mean.levels[-1] for mean in means})
    groups = sorted({mean.levels[:-1] for mean in means})
    room = 0.8 / len(groups)
    series = []
    has_model = any(model_means.get(mean.levels) for mean in means)
    for colour, group in enumerate(groups):
        own = [mean for mean in means if mean.levels[:-1] == group]
        x = [places.index(m.levels[-1]) + room * (colour + 0.5) - 0.4 for m in own]
        series += _points_and_means(" ".join(group), colour, x, room, own, model_means)
    nouns = [column_noun(column) for column in columns]
    return Figure(
        f"results.{measure.name}.{'.'.join(columns)}",
        f"{measure.title} by {' and '.join(nouns)}",
        f"{_POINTS} A large one is the model's mean, with its 95% interval. Intervals can overlap "
        "where a difference is clear."
        if has_model
        else f"{_POINTS} A large one is the mean of those.",
        Axis(nouns[-1].capitalize(), [place.replace("_", " ") for place in places]),
        _value_axis(measure),
        series,
    )


def clips_figure(measure: Measure, means: Sequence[Mean], names: Mapping[str, str]) -> Figure:
    """`means` are by agent and clip."""
    means = sorted(means, key=lambda mean: (mean.levels[0], names[mean.levels[1]]))
    series = []
    for colour, agent in enumerate(dict.fromkeys(mean.levels[0] for mean in means)):
        x = [float(i) for i, mean in enumerate(means) if mean.levels[0] == agent]
        own = [means[int(i)] for i in x]
        series += _points_and_means(agent, colour, x, 0.8, own, {})
    return Figure(
        f"results.{measure.name}.clip",
        f"{measure.title} by clip",
        f"{_POINTS} The more one agent's clips differ, the more clips it takes to speak of the "
        "agent.",
        Axis("Clip", [_short(names[mean.levels[1]]) for mean in means]),
        _value_axis(measure),
        series,
    )


def tallies_figure(tallies: Sequence[Tally]) -> Figure:
    first, second = (
        (tallies[0].a, tallies[0].b) if len(tallies) == 1 else ("The first", "The second")
    )
    counts = {
        f"{first} won": [tally.a_won for tally in tallies],
        f"{second} won": [tally.b_won for tally in tallies],
        "Equal": [tally.equal for tally in tallies],
        "Better in different ways": [tally.incomparable for tally in tallies],
    }
    totals = np.array([tally.answers for tally in tallies])
    return Figure(
        "results.comparison.tallies",
        "Who beat whom",
        "The answers to random pairs of two different agents.",
        Axis("Agents", [f"{tally.a} vs. {tally.b}" for tally in tallies]),
        Axis("Answers (%)"),
        [
            Series(
                label,
                Mark.BARS,
                range(len(tallies)),
                (100 * np.array(n) / totals).tolist(),
                colour=i,
            )
            for i, (label, n) in enumerate(counts.items())
        ],
    )


def leads_figures(pairs: Mapping[AgentPair, Measure], tested: Tested) -> Iterator[Figure]:
    """Each person's wins less losses for the first agent of each pair, and the same by factor."""
    names = {pair: " vs. ".join(pair) for pair in pairs}
    means = [replace(means_by(m, [])[0], levels=(names[pair],)) for pair, m in pairs.items()]
    leads: ModelMeans = {(names[d.a, d.b],): d.estimate for d in tested.differences}
    first = next(iter(pairs.values()))
    yield _about_leads(means_figure(first, ["pair"], means, leads), detail=False)
    for column in dict.fromkeys(c for measure in pairs.values() for c in varying_factors(measure)):
        found = [i for i in tested.interactions if i.factors[1].name == column]
        leads = {
            (level, names[d.a, d.b]): d.estimate
            for interaction in found
            for level, differences in interaction.differences.items()
            for d in differences
        }
        means = [
            replace(mean, levels=(*mean.levels, names[pair]))
            for pair, measure in pairs.items()
            for mean in means_by(measure, [column])
        ]
        if len({mean.levels[0] for mean in means}) <= MOST_LEVELS:
            figure = means_figure(first, [column, "pair"], means, leads)
            yield _about_leads(figure, detail=not any(i.is_clear for i in found))


def _about_leads(figure: Figure, *, detail: bool) -> Figure:
    reading = f"Above 0, the first agent won more often than it lost. {figure.reading}"
    return replace(figure, reading=reading, detail=detail)


def _points_and_means(
    label: str,
    colour: int,
    x: Sequence[float],
    room: float,
    means: Sequence[Mean],
    model_means: ModelMeans,
) -> list[Series]:
    """People's points stand to the left of their mean, spread out by a fixed sequence."""
    golden = (5**0.5 - 1) / 2
    spread = [
        place - room * (0.03 + 0.3 * (np.arange(len(mean.of_people)) * golden % 1))
        for place, mean in zip(x, means, strict=True)
    ]
    people = np.concatenate([mean.of_people for mean in means])
    estimates = [model_means.get(mean.levels) for mean in means]
    low = [e.low if e else np.nan for e in estimates]
    high = [e.high if e else np.nan for e in estimates]
    return [
        Series(
            "",
            Mark.POINTS,
            np.concatenate(spread).tolist(),
            people.tolist(),
            colour=colour,
            faint=True,
        ),
        Series(
            label,
            Mark.POINTS,
            [place + 0.12 * room for place in x],
            [e.value if e else mean.value for e, mean in zip(estimates, means, strict=True)],
            low if any(estimates) else (),
            high if any(estimates) else (),
            colour=colour,
        ),
    ]


def _short(name: str) -> str:
    """Clips' names often differ only at the end, so the middle goes."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:6]}…{name[7 - _LONGEST_NAME :]}"


def _value_axis(measure: Measure) -> Axis:
    label = {RATING: "Rating (points)", COMPARISON: "Wins minus losses (share of answers)"}
    limits = None
    if measure.limits:
        low, high = measure.limits
        limits = (low - 0.05 * (high - low), high + 0.05 * (high - low))
    return Axis(label.get(measure.name, "Score (points)"), limits=limits)
