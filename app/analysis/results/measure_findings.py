"""One measure's figures, sentences and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.analysis.findings import Role, Shown, Statement, Table
from app.analysis.results import figures
from app.analysis.results.means import clip_tallies, means_by, tallies
from app.analysis.results.measures import COMPARISON, Measure
from app.analysis.results.results import Results
from app.analysis.results.sentences import column_noun, number, quoted
from app.analysis.results.testing import Tested, has_order, varying_factors
from modeling.statistics.differences import Difference, Interaction
from modeling.statistics.mixed import Estimate
from modeling.statistics.sample import FactorKind
from modeling.statistics.terms import MOST_LEVELS
from study.design.questionnaire import When
from study.plurals import counted

_MOST_SENTENCES = 6
_MOST_CLIPS_DRAWN = 40
_MOST_PAIRS_DRAWN = 15
_MOST_ROWS = 400


def measure_findings(results: Results, name: str) -> Iterator[Shown]:
    measure = results.scored(name)
    if measure is None:
        yield from _comparisons(results)
    elif measure.asked is not When.BEFORE or name == results.answers.settings.main_outcome:
        yield from _scores(results, measure)
    elif any(varying_factors(measure)):
        yield from (replace(finding, detail=True) for finding in _scores(results, measure))


def _scores(results: Results, measure: Measure) -> Iterator[Shown]:
    name, rows = measure.name, measure.rows
    tested = results.tests.get(name, Tested(name))
    columns = [c for c in varying_factors(measure) if rows[c].nunique() <= MOST_LEVELS]
    if not columns:
        [mean] = means_by(measure, [])
        people = counted(len(mean.of_people), "participant")
        text = (
            f"The mean is {number(mean.value)}, from {people}. "
            "With one agent, condition and task, there is no difference to test."
        )
        said = results.obstacles(name) or [text]
        yield Statement(f"results.{name}.found", Role.RESULT, "\n".join(said), measure.title)
    for column in columns:
        means = means_by(measure, [column])
        estimates = {m.levels: results.model_mean(name, column, m.levels[0]) for m in means}
        yield figures.means_figure(measure, [column], means, estimates)
        if column == columns[0]:
            yield from _passage(results, tested, measure.title)
    for pair in _crossings(measure, columns):
        found = next((i for i in tested.interactions if _columns(i) == pair), None)
        cells = found.means if found else {}
        figure = figures.means_figure(measure, pair, means_by(measure, pair), cells)
        yield replace(
            figure, detail=pair[1] == "order" and not (tested.order and tested.order.is_clear)
        )
    if "clip" in rows and 1 < rows["clip"].nunique() <= _MOST_CLIPS_DRAWN:
        means = means_by(measure, ["agent", "clip"])
        yield figures.clips_figure(measure, means, results.answers.clip_names)
    yield from _numbers(results, tested, measure.title)
    yield _means_table(results, measure)


def _comparisons(results: Results) -> Iterator[Shown]:
    pairs = results.measures.pairs
    counts = list(tallies(pairs))
    tested = results.tests.get(COMPARISON, Tested(COMPARISON))
    is_drawn = len(counts) <= _MOST_PAIRS_DRAWN
    if is_drawn:
        yield figures.tallies_figure(counts)
    yield from _passage(results, tested, "Comparisons")
    if is_drawn:
        yield from figures.leads_figures(pairs, tested)
    yield from _numbers(results, tested, "Comparisons")
    yield Table(
        "results.comparison.counts",
        "Comparisons: the counts",
        "Answers to random pairs of two different agents." + _cut_short(len(counts)),
        ("First", "Second", "First won", "Second won", "Equal", "Different ways", "People"),
        [
            (t.a, t.b, *(f"{n:,}" for n in (t.a_won, t.b_won, t.equal, t.incomparable, t.people)))
            for t in counts[:_MOST_ROWS]
        ],
        detail=is_drawn,
    )
    by_clip, names = clip_tallies(pairs), results.answers.clip_names
    yield Table(
        "results.comparison.clips",
        "Comparisons by clip",
        "Answers to the random pairs in which each clip met another agent's."
        + _cut_short(len(by_clip)),
        ("Agent", "Clip", "Won", "Lost", "Equal", "Different ways"),
        sorted(
            (agent, names.get(clip, clip), *(f"{n:,}" for n in counts))
            for (agent, clip), counts in by_clip.items()
        )[:_MOST_ROWS],
        detail=True,
    )


def _passage(results: Results, tested: Tested, title: str) -> Iterator[Statement]:
    """It is there before the tests are, so that they appear in its place."""
    phrasing = results.phrasing(tested.measure)
    said: list[str] = []
    for factor in dict.fromkeys(d.factor.name for d in tested.differences):
        own = [d for d in tested.differences if d.factor.name == factor]
        told = own if len(own) <= _MOST_SENTENCES else _clearest(own)
        said += map(phrasing.sentence, told)
        if rest := len(own) - len(told):
            clear = sum(d.is_clear for d in own) - len(told)
            said.append(f"Details has {counted(rest, 'other difference')} ({clear:,} clear).")
    is_few = len(tested.interactions) <= _MOST_SENTENCES
    for interaction in (i for i in tested.interactions if is_few or i.is_clear):
        said.append(phrasing.interaction_sentence(interaction))
        for level, within in interaction.differences.items() if interaction.is_clear else ():
            told = list(within) if len(within) == 1 else _clearest(within)
            words = " ".join(map(phrasing.sentence, told)) or "No difference is clear."
            said.append(f"In {quoted(level)}: {words}")
    if tested.order:
        said.append(phrasing.order_sentence(tested.order))
    said += results.obstacles(tested.measure)[:_MOST_SENTENCES]
    said = said if results.with_tests else list(_so_far(results, tested.measure))
    if said:
        text = "\n".join([*_own_question(results, tested.measure), *said])
        yield Statement(
            f"results.{tested.measure}.found", Role.RESULT, text, f"{title}: what was found"
        )


def _own_question(results: Results, name: str) -> Iterator[str]:
    """A question in no scale goes by its id, which may say nothing of what was asked."""
    measure = results.scored(name)
    for column in measure.item_scores.columns if measure else ():
        if not (item := results.answers.items[column]).domain:
            yield f"{quoted(name)} is the question {quoted(item.text)}"


def _so_far(results: Results, name: str) -> Iterator[str]:
    if measure := results.scored(name):
        for column in varying_factors(measure):
            means = (
                f"{number(mean.value)} for {quoted(mean.levels[0])}"
                for mean in means_by(measure, [column])[:MOST_LEVELS]
            )
            yield f"So far, the means by {column_noun(column)} are {', '.join(means)}."
    yield "The tests wait for the planned size."


def _clearest(differences: Sequence[Difference]) -> list[Difference]:
    clear = [difference for difference in differences if difference.is_clear]
    return sorted(clear, key=lambda difference: difference.p_adjusted)[:_MOST_SENTENCES]


def _numbers(results: Results, tested: Tested, title: str) -> Iterator[Statement]:
    phrasing = results.phrasing(tested.measure)
    lines = [phrasing.paper_line(d) for d in (*tested.differences, *filter(None, [tested.order]))]
    for interaction in tested.interactions:
        lines.append(phrasing.interaction_line(interaction))
        for level, within in interaction.differences.items() if interaction.is_clear else ():
            lines += (phrasing.paper_line(difference, level) for difference in within)
    if lines:
        key, is_long = f"results.{tested.measure}.paper", len(lines) > 2 * _MOST_SENTENCES
        yield Statement(key, Role.RESULT, "\n".join(lines), f"{title}: for a paper", is_long)
    if len(tested.differences) > _MOST_SENTENCES:
        text = "\n".join(map(phrasing.sentence, tested.differences))
        yield Statement(
            f"results.{tested.measure}.all", Role.RESULT, text, f"{title}: every difference", True
        )


def _means_table(results: Results, measure: Measure) -> Table:
    rows = []
    for column in [*measure.factors, *["clip"] * ("clip" in measure.rows)]:
        for mean in means_by(measure, [column]):
            [level] = mean.levels
            estimate = results.model_mean(measure.name, column, level)
            rows.append(
                (
                    column_noun(column),
                    results.answers.clip_names[level] if column == "clip" else level,
                    f"{len(mean.of_people):,}",
                    f"{mean.answers:,}",
                    number(mean.value),
                    "–" if mean.sd is None else number(mean.sd),
                    _with_interval(estimate) if estimate else "–",
                )
            )
    return Table(
        f"results.{measure.name}.means",
        f"{measure.title}: the means",
        "The mean and SD are of people's means. The model's mean also allows for who saw what."
        + _cut_short(len(rows)),
        ("By", "Level", "People", "Answers", "Mean", "SD", "Model's mean (95% interval)"),
        rows[:_MOST_ROWS],
        detail=True,
    )


def _crossings(measure: Measure, columns: Sequence[str]) -> list[tuple[str, ...]]:
    """The agent with each other factor and with its order, and the conditions with each other."""
    conditions = [c for c in columns if measure.factors[c] is FactorKind.CONDITION]
    pairs = [(a, b) for i, a in enumerate(conditions) for b in conditions[i + 1 :]]
    if "agent" not in columns:
        return [*pairs]
    others = [column for column in columns if column != "agent"] + ["order"] * has_order(measure)
    return [*(("agent", other) for other in others), *pairs]


def _columns(interaction: Interaction) -> tuple[str, ...]:
    return tuple(factor.name for factor in interaction.factors)


def _with_interval(estimate: Estimate) -> str:
    return f"{number(estimate.value)} ({number(estimate.low)} to {number(estimate.high)})"


def _cut_short(rows: int) -> str:
    return f" The first {_MOST_ROWS} of {rows:,} are listed." * (rows > _MOST_ROWS)
