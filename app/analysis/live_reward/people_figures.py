"""The people: a cloud around the average, and what they agree and disagree on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.analysis.findings import NEUTRAL, Axis, Figure, Mark, Participant, Series
from app.analysis.live_reward.fit import Fit
from app.analysis.live_reward.opinions import Accord, Opinions
from app.analysis.mobt.fitted import SHOWN_LEVEL
from app.analysis.visits import short_name
from modeling.reward.people import People
from study.plurals import counted, listing

PEOPLE, CHOSEN, _AVERAGE, _RANDOM = 0, 5, 1, 3
_ACCORD_COLOURS = dict(zip(Accord, (2, 4, 1, NEUTRAL), strict=True))
_MOST_RINGS, _MOST_SUBJECTS, _MOST_DOTS_EACH = 12, 12, 300
_RING_RADIUS = np.sqrt(-2 * np.log(1 - SHOWN_LEVEL))
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Cloud:
    """The people of a fit, of whom the one with the id `chosen_id` is singled out."""

    fit: Fit
    opinions: Opinions
    chosen_id: str = ""

    @property
    def people(self) -> People:
        return self.opinions.people

    @property
    def chosen(self) -> list[int]:
        """That person's number, if they are here."""
        return [i for i, person in enumerate(self.people.ids) if person == self.chosen_id]

    @cached_property
    def participants(self) -> list[Participant]:
        labels = self.fit.reading.people["label"].fillna("")
        return [
            Participant(person, short_name(person, label))
            for person, label in zip(self.people.ids, labels, strict=True)
        ]

    def about_chosen(self) -> str:
        """What stands behind the chosen person's estimate."""
        (person,), people = self.chosen, self.people
        answers = counted(round(people.answers[person]), "answer")
        given = f"{self.participants[person].name} gave {answers}"
        if people.flagged[person]:
            return f"{given}, which look random, so their own reward cannot be told."
        if self.opinions.too_few[person]:
            return f"{given}, too few to tell them from the average person."
        return f"{given}."


def cloud_figure(cloud: Cloud, axes: list[int]) -> Figure:
    """`axes` are the one or two subjects that place the people."""
    opinions, people, subjects = cloud.opinions, cloud.people, cloud.fit.subjects
    places, covariances = opinions.means[:, axes], opinions.covariances(axes)
    average = opinions.average[axes]
    labels = [f"Worth of {subjects.names[i].replace('_', ' ')} (log odds)" for i in axes]
    if len(axes) == 1:
        places = np.c_[places, np.argsort(np.argsort(places[:, 0])) + 1]
        covariances = np.pad(covariances, ((0, 0), (0, 1), (0, 1)))
        average, labels = np.r_[average, (len(places) + 1) / 2], [*labels, "Rank, from the lowest"]

    def points(label: str, rows: np.ndarray, colour: int, faint: bool = False) -> Series:
        rows = rows[np.argsort(places[rows, 0])]  # Their order must not tell who came when.
        x, y = places[rows].T.tolist()
        whose = [cloud.participants[i] for i in rows]
        return Series(label, Mark.POINTS, x, y, colour=colour, people=whose, faint=faint)

    def rings(rows: np.ndarray, colour: int, faint: bool) -> Series:
        rows = rows[np.argsort(places[rows, 0])]
        x, y = _rings(places[rows], covariances[rows]).T.tolist()
        return Series("", Mark.LINE, x, y, colour=colour, faint=faint)

    flagged, too_few = people.flagged, opinions.too_few
    ringed = np.flatnonzero(~flagged)[:_MOST_RINGS]
    groups = (
        ("A person", ~flagged & ~too_few, PEOPLE),
        ("Too few answers to tell", too_few, NEUTRAL),
        ("Answers look random", flagged, _RANDOM),
    )
    series = [rings(ringed, PEOPLE, faint=True)]
    series += [
        points(label, np.flatnonzero(marked), colour, faint=colour != _RANDOM)
        for label, marked, colour in groups
        if marked.any()
    ]
    series.append(Series("The average", Mark.POINTS, [average[0]], [average[1]], colour=_AVERAGE))
    hint = "Click a person to see their own reward."
    if chosen := cloud.chosen:
        name = cloud.participants[chosen[0]].name
        series += [rings(np.array(chosen), CHOSEN, False), points(name, np.array(chosen), CHOSEN)]
        hint = f"{cloud.about_chosen()} Click them again to see everyone."
    if flagged.any():
        names = (cloud.participants[i].name for i in np.flatnonzero(flagged))
        hint += f" Answers that look random: {listing(list(names))}."
    reading = (
        f"Each point is a person, placed by the {subjects.kind}{'s' * (len(axes) > 1)} on which "
        f"people most clearly differ. A {'ring' if len(axes) > 1 else 'line'} is where they "
        f"could be ({SHOWN_LEVEL:.0%})"
    )
    reading += f", drawn for {len(ringed)} of them." if len(ringed) < (~flagged).sum() else "."
    x, y = map(Axis, labels)
    return Figure("reward.people", "The people", reading, x, y, series, hint=hint)


def accord_figure(cloud: Cloud) -> Figure:
    opinions, subjects = cloud.opinions, cloud.fit.subjects
    shown = np.sort(np.argsort(-opinions.spreads, kind="stable")[:_MOST_SUBJECTS])
    drawn = np.flatnonzero(~cloud.people.flagged)[:_MOST_DOTS_EACH]
    nudges = 0.6 * (drawn * _GOLDEN_RATIO % 1 - 0.5)
    whose = [cloud.participants[i] for i in drawn]
    series = []
    for accord, colour in _ACCORD_COLOURS.items():
        if places := [p for p, subject in enumerate(shown) if opinions.accords[subject] is accord]:
            x = np.add.outer(places, nudges).ravel()
            y = opinions.means[np.ix_(drawn, shown[places])].T.ravel()
            order = np.argsort(x)
            people = [whose[i % len(whose)] for i in order]
            values = x[order].tolist(), y[order].tolist()
            series.append(
                Series(accord.value, Mark.POINTS, *values, colour=colour, faint=True, people=people)
            )
    for person in cloud.chosen:
        own = opinions.means[person, shown]
        reach = 1.96 * np.sqrt(np.diag(opinions.covariances(shown.tolist())[person]))
        ends = own.tolist(), (own - reach).tolist(), (own + reach).tolist()
        name = cloud.participants[person].name
        series.append(Series(name, Mark.POINTS, range(len(shown)), *ends, CHOSEN))
    reading = (
        f"Each dot is what a {subjects.kind} is worth to one person: above 0 they like it, and "
        "below 0 they do not. This is disagreement between people. It says nothing of conflict "
        "within one person, which the objectives describe."
    )
    if len(shown) < len(subjects.names):
        reading += f" The {len(shown)} most disputed of {len(subjects.names):,}."
    if len(drawn) == _MOST_DOTS_EACH:
        reading += f" {len(drawn)} people are drawn."
    x_axis = Axis(subjects.kind.capitalize(), [subjects.names[i] for i in shown])
    title = "What people agree and disagree on"
    return Figure("reward.accord", title, reading, x_axis, Axis("Worth (log odds)"), series)


def _rings(centres: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """(points, 2): the outline of each normal distribution's likeliest region, then a gap."""
    angles = np.r_[np.linspace(0, 2 * np.pi, 41), np.nan]
    variances, directions = np.linalg.eigh(covariances)
    radius = _RING_RADIUS if covariances[:, 1, 1].any() else 1.96
    roots = radius * directions * np.sqrt(variances.clip(0))[:, None]
    return (centres[:, None] + np.c_[np.cos(angles), np.sin(angles)] @ roots.mT).reshape(-1, 2)
