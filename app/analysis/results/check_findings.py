"""Who took part, and the checks on the results, as findings."""

from collections.abc import Iterator

import pandas as pd

from app.analysis.findings import Role, Shown, Statement, Table
from app.analysis.results.means import means_by
from app.analysis.results.measures import Measure
from app.analysis.results.results import Results, reversed_items
from app.analysis.results.sentences import number, p_value, quoted
from modeling.statistics.mixed import LEVEL
from modeling.statistics.reliability import FEWEST_PEOPLE, Reliability
from study.design.questionnaire import When
from study.design.questions import OPTION_SEPARATOR
from study.plurals import counted, listed

_MOST_CHANGES = 4


def check_findings(results: Results) -> Iterator[Shown]:
    if not results.names:
        return
    said = [*_exclusions(results), *_scales(results), *_agreement(results)]
    said += [*_drop_out(results), *_sides(results)]
    if said:
        yield Statement("results.checks", Role.RESULT, "\n".join(said), "Checks")
    yield from _who(results)
    if results.reliabilities:
        yield Table(
            "results.reliability",
            "The scales",
            "Cronbach's α says how well a scale's items agree. From about 0.7, their mean is "
            "usually taken as one score.",
            ("Scale", "Items", "People", "Mean", "α (95% interval)"),
            [_reliability_row(*pair) for pair in results.reliabilities],
        )


def _reliability_row(scale: Measure, found: Reliability | None) -> tuple[str, ...]:
    [mean] = means_by(scale, [])
    alpha = f"{number(found.alpha)} ({number(found.low)} to {number(found.high)})" if found else "–"
    counts = (f"{n:,}" for n in (scale.item_scores.shape[1], len(mean.of_people)))
    return (scale.name, *counts, number(mean.value), alpha)


def _scales(results: Results) -> Iterator[str]:
    lacking = []
    for scale, found in results.reliabilities:
        items = [quoted(item) for item in reversed_items(scale, found)]
        if len(items) == scale.item_scores.shape[1] == 2:
            yield (
                f"The two items of {quoted(scale.name)} run against each other, so one of them "
                "looks reversed."
            )
        elif items:
            verb = "looks" if len(items) == 1 else "look"
            yield (
                f"In {quoted(scale.name)}, {' and '.join(items)} {verb} reversed, running against "
                "the other items. Check “Reversed” in the questionnaire."
            )
        if found is None and scale.item_scores.shape[1] > 1:
            lacking.append(quoted(scale.name))
    if lacking:
        yield (
            f"No reliability for {listed(lacking)}: fewer than {FEWEST_PEOPLE} people answered the "
            "same items, or their totals do not vary."
        )


def _agreement(results: Results) -> Iterator[str]:
    if raters := results.rater_agreement:
        yield (
            f"Raters agree about which clips are better at {raters.single:.2f}, from 0 to 1 (ICC). "
            f"For the mean of a clip's {raters.raters_per_clip:.0f} raters it is "
            f"{raters.average:.2f}."
        )
    elif (ratings := results.scored("rating")) is not None:
        cause = "too few rated the same clips, or their ratings do not vary"
        cause = cause if "clip" in ratings.rows else "the clips are not named"
        yield f"Agreement between raters is not known: {cause}."
    if choices := results.choice_agreement:
        yield (
            f"Two people who saw the same pair answered alike {choices.observed:.0%} of the time, "
            f"where chance gives {choices.chance:.0%}."
        )


def _drop_out(results: Results) -> Iterator[str]:
    if not (found := results.drop_out):
        return
    if found.p is None:
        lost = found.counts["completed"].sum() == 0
        yield (
            "Nobody has completed a visit yet." if lost else "Nobody dropped out of any condition."
        )
        return
    shares = ", ".join(
        f"{row['left'] + row['withdrew']:,} of {row.sum():,} in {quoted(str(name))}"
        for name, row in found.counts.iterrows()
    )
    verdict = (
        "That differs by condition, so those who stayed may differ too"
        if found.p < LEVEL
        else "That does not clearly differ by condition"
    )
    withdrew = (
        f", {found.counts['withdrew'].sum():,} by withdrawing"
        * found.counts["withdrew"].any().item()
    )
    yield f"Dropped out: {shares}{withdrew}. {verdict} ({p_value(found.p)})."


def _sides(results: Results) -> Iterator[str]:
    if not (found := results.side_bias):
        return
    said = f"The left clip won {counted(found.left, 'pair')} and the right one {found.right:,}"
    if found.lead is None:
        yield f"{said}: too few people, or too little variance, to test for a bias."
    elif found.lead.p < LEVEL:
        yield (
            f"{said}: a bias to one side ({p_value(found.lead.p)}). The sides were random, so it "
            "adds noise but favours no agent."
        )
    else:
        yield f"{said}: no clear bias to one side ({p_value(found.lead.p)})."


def _exclusions(results: Results) -> Iterator[str]:
    if not (found := results.exclusions):
        return
    people = counted(found.people, "excluded or repeat visit")
    if not found.changed:
        yield f"Putting back the {people} changes no conclusion."
        return
    said = (results.phrasing(name).sentence(d) for name, d in found.changed[:_MOST_CHANGES])
    yield (
        f"Putting back the {people} changes {counted(len(found.changed), 'conclusion')}, so report "
        f"both. With them: {' '.join(said)}"
    )


def _who(results: Results) -> Iterator[Table]:
    """Unordered choices are counted, never averaged."""
    answers = results.answers
    people, rows = answers.participants, []
    for column in ("condition", "language"):
        if column in people and people[column].nunique() > 1:
            counts = people[column].value_counts().sort_index()
            rows += [(column.capitalize(), str(level), f"{n:,}") for level, n in counts.items()]
    later = []
    unordered = [name for name, item in answers.items.items() if not item.ordered]
    responses = answers.counted(answers.responses)
    for name in unordered:
        own, question = responses[responses["item"] == name], answers.items[name].text or name
        for (asked, agent), part in own.groupby(["asked", own["agent"].fillna("")]):
            chosen = _choices(part["answer"], answers.items[name].options)
            if asked == When.BEFORE:
                rows += [(question, option, f"{n:,}") for option, n in chosen]
            else:
                about = str(agent) or "the visit"
                later += [(question, about, option, f"{n:,}") for option, n in chosen]
    if rows:
        reading = f"Of the {counted(len(people), 'participant')} whose answers count."
        yield Table("results.who", "Who answered", reading, ("Question", "Answer", "People"), rows)
    if later:
        columns = ("Question", "About", "Answer", "Answers")
        yield Table(
            "results.choices", "Other choices", "How often each was chosen.", columns, later
        )


def _choices(answers: pd.Series, options: tuple[str, ...]) -> list[tuple[str, int]]:
    counts = dict.fromkeys(options, 0)
    for answer, n in answers.fillna("Skipped").value_counts().items():
        whole = str(answer)
        for option in [whole] if whole in options else whole.split(OPTION_SEPARATOR):
            counts[option] = counts.get(option, 0) + int(n)
    return list(counts.items())
