"""What opens the Results page, what limits it, and how its tests were made."""

from collections.abc import Hashable, Iterator

from app.analysis.findings import Role, Statement
from app.analysis.results.measures import COMPARISON, RATING
from app.analysis.results.results import Results
from app.analysis.results.sentences import THESE_CLIPS, quoted
from app.analysis.results.testing import Tested
from modeling.statistics.sample import FactorKind
from modeling.statistics.terms import Obstacle, formula
from study.design.questionnaire import When
from study.plurals import counted, listed

WITHHELD = "results.withheld"
_MOST_HEADLINES = 3
_MOST_NAMED = 6


def opening(results: Results) -> Iterator[Statement]:
    answers, size = results.answers, results.answers.size
    lines = [line for tested in results.tests.values() for line in _headlines(results, tested)]
    if results.names:
        who = "simulated participant" if answers.simulated else "participant"
        line = f"From the answers of {counted(len(answers.participants), who)}."
        if size.planned:
            line += f" Completed visits: {size.completed:,} of the {size.planned:,} planned."
        lines.append(line)
        yield Statement("results.summary", Role.RESULT, "\n".join(lines))
    if not results.with_tests and results.names:
        yield Statement(
            WITHHELD,
            Role.SHORTFALL,
            f"The tests wait for {counted(size.planned - size.completed, 'more completed visit')}, "
            "because watching a p-value until it is small finds differences that are not there. "
            "The Results page can show them early, and the report then says so.",
        )
    if size.early_looks:
        looks = listed(map(str, size.early_looks), most=_MOST_NAMED)
        plan = f"the planned {size.planned:,}" if size.planned else "the study's planned size"
        yield Statement(
            "results.early",
            Role.SHORTFALL,
            f"The tests were seen early, with {looks} of {plan} visits completed. If that decided "
            "when to stop, the p-values are too small.",
        )
    if results.shortfalls:
        yield Statement("results.shortfalls", Role.SHORTFALL, "\n".join(results.shortfalls))


def limits(results: Results) -> Iterator[Statement]:
    size, tests = results.answers.size, results.tests.values()
    if not tests:
        return
    ratings = results.scored(RATING)
    clips: dict[Hashable, int] = {}
    if ratings is not None and "clip" in ratings.rows:
        clips = ratings.rows.groupby("agent")["clip"].nunique().to_dict()
    lone = [quoted(str(agent)) for agent, count in clips.items() if count == 1]
    texts = {
        "no_plan": not (size.planned or results.answers.simulated)
        and "No size was planned. Testing again and again, and stopping at a small p-value, makes "
        "false positives common, so decide the size first.",
        "changed_plan": size.earlier_plans
        and "The planned size was changed during the study. It was once "
        f"{listed(map(str, size.earlier_plans), 'or')}.",
        "these_clips": any(
            difference.of_these_clips and results.phrasing(t.measure).asked is not When.BEFORE
            for t in tests
            for difference in t.differences
        )
        and f"“{THESE_CLIPS.capitalize()}” marks a result that other clips of the same agents "
        "might not give: an agent has one clip, the clips are not named, or a scale was answered "
        "once about several of them.",
        "one_clip": lone
        and f"Only one clip was rated of {listed(lone, most=_MOST_NAMED)}, so the ratings "
        "cannot tell the agent from that clip.",
        "two_clips": min(clips.values(), default=0) == 2
        and "Two clips of an agent say little about how much its clips differ, so its intervals "
        "are a little too narrow. Three or more are enough.",
        "families": len(tests) > 1
        and "P-values are corrected within each measure and factor, not across them. Treat all but "
        "the main outcome as exploratory.",
    }
    for key, text in texts.items():
        if text:
            yield Statement(f"results.limit.{key}", Role.LIMIT, str(text))


def method(results: Results) -> str:
    """Only what was fitted."""
    fitted = {n: t for n, t in results.tests.items() if any(e.model for _, e in t.models)}
    if not fitted:
        return ""
    settings, said = results.answers.settings, []
    if settings.main_outcome in fitted:
        said.append(f"The main outcome was {results.phrasing(settings.main_outcome).noun}.")
    if planned := results.answers.size.planned:
        said.append(f"The planned size was {counted(planned, 'completed visit')}.")
    said.append("Each measure was fitted with a linear mixed model, by REML.")
    for name, tested in fitted.items():
        if name == COMPARISON:
            said.append(
                "Comparisons were scored 1, −1 or 0 (equal, or better in different ways) and "
                "fitted for each pair of agents, from random pairs only, with random intercepts "
                "for people and for each agent's clips wherever they had several answers."
            )
        elif model := tested.models[0][1].model:
            fitted_as = formula(model.fixed, model.random, {})
            unit = "each person's mean for each clip" if name == RATING else "the mean of its items"
            said.append(f"For {results.phrasing(name).noun}, {unit} was fitted as `{fitted_as}`.")
    if results.measures.covariate is not None:
        said.append(
            f"The covariate was {quoted(settings.covariate)}, asked before the trials; a missing "
            "score counted as the mean."
        )
    if any(tested.order for tested in fitted.values()):
        said.append("Order was tested in a second model, with a term for the agent seen first.")
    said.append(
        "Means weight the levels of the other factors equally. Tests are two-sided, with "
        "Satterthwaite's degrees of freedom. P-values were corrected by Holm's method among the "
        "differences of one measure and factor; the 95% intervals were not. The size d is a "
        "difference over the SD of single answers within a cell."
    )
    return " ".join(said)


def _headlines(results: Results, tested: Tested) -> list[str]:
    """What is clear, and what is not for the main outcome or a measure with nothing clear."""
    phrasing = results.phrasing(tested.measure)
    is_main = tested.measure == results.answers.settings.main_outcome
    if phrasing.asked is When.BEFORE and not is_main:
        return []
    # A difference between tasks is seldom what a study is about.
    asked = [d for d in tested.differences if d.factor.kind is not FactorKind.TASK]
    asked = asked or list(tested.differences)
    clear = sorted((d for d in asked if d.is_clear), key=lambda d: d.p_adjusted)
    said = [phrasing.headline(difference) for difference in clear[:_MOST_HEADLINES]]
    if more := len(clear[_MOST_HEADLINES:]):
        said.append(
            f"{counted(more, 'more difference').capitalize()} {'is' if more == 1 else 'are'} clear."
        )
    for factor in dict.fromkeys(difference.factor.name for difference in asked):
        own = [difference for difference in asked if difference.factor.name == factor]
        if (is_main or not said) and not any(difference.is_clear for difference in own):
            said.append(phrasing.nothing_clear(own))
    said += [phrasing.interaction_sentence(i) for i in tested.interactions if i.is_clear][:2]
    # Or the headline would give the agent the credit for what its condition may have done.
    said += [
        phrasing.obstacle(untested)
        for _, untested in tested.untested
        if said and untested.obstacle is Obstacle.SAME_AS_ANOTHER
    ]
    if not said:
        said = results.obstacles(tested.measure)[:1]
    return ["Main outcome: " * is_main + " ".join(said)] if said else []
