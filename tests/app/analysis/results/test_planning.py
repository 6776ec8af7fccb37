import pytest

from app.analysis.planning.findings import answer
from app.analysis.planning.plan import Plan
from app.analysis.planning.question import PlanQuestion
from modeling.statistics.simulation import Layout
from study.errors import StudyError
from study.folder import Study


@pytest.fixture(scope="module")
def unused(tmp_path_factory):
    return Study.create(tmp_path_factory.mktemp("unused") / "study", "compare")


def test_a_plan_is_for_the_studys_own_design(unused):
    plan = Plan.of(unused, PlanQuestion(1.0))
    assert plan.layout == Layout(clips_per_agent=4, clips_rated=8, agents=2, tasks=2, conditions=2)
    assert plan.size.power >= 0.8 > plan.curve(4).at(plan.size.participants - 2)
    assert f"{plan.size.participants} completed visits with 4 clips" in answer(plan)


def test_a_small_difference_among_few_clips_needs_more_clips_not_more_people(unused):
    plan = Plan.of(unused, PlanQuestion(0.4))
    assert plan.size.participants is None
    assert "Only more clips will do" in answer(plan)
    assert Plan.of(unused, PlanQuestion(0.4, spreads={"clips": 0.05})).size.participants
    assert Plan.of(
        unused, PlanQuestion(0.4, None, plan.more_clips.clips_per_agent)
    ).size.participants


def test_a_pilot_gives_the_spreads(compared):
    plan = Plan.of(compared, PlanQuestion(1.0))
    assert plan.pilots >= 20
    assert plan.crowd.spreads.people != 0.5


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (PlanQuestion(0), "above 0"),
        (PlanQuestion(float("nan")), "above 0"),
        (PlanQuestion(1, "task"), "by agent or by condition"),
        (PlanQuestion(1, None, 0), "1 to 200 clips"),
        (PlanQuestion(1, spreads={"clip": 0.1}), "No spread is called 'clip'"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(unused, question, cause):
    with pytest.raises(StudyError, match=cause):
        Plan.of(unused, question)
