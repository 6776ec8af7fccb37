import numpy as np
import pytest

from app.analysis.charm import CharmAnalysis, reproduce
from app.analysis.charm.reading import SceneCache, StudyRatings
from app.analysis.findings import Figure, Progress, Role
from app.simulation import simulate
from modeling.charm.evaluation.cross_validation import BASELINES, ModelName
from modeling.errors import ModelError
from study.clips.steps import StepData
from study.errors import StudyError
from study.selection import Selection

BASELINES_ONLY = [ModelName.MAJORITY]


def latest(findings):
    return {finding.key: finding for finding in findings if not isinstance(finding, Progress)}


def test_an_empty_study_says_how_many_answers_it_needs(study, add_visit):
    analysis = CharmAnalysis(study.folder)
    [needs] = analysis.update()
    assert needs.role is Role.SHORTFALL and "20 more ratings and 3 more participants" in needs.text
    add_visit(study, [1, None, 2])
    assert "18 more ratings and 2 more participants" in next(analysis.update()).text
    with pytest.raises(ModelError, match="18 more ratings"):
        analysis.summary()


def test_rows_and_the_loss_are_drawn_as_they_finish_on_all_three_splits(simulated):
    findings = list(CharmAnalysis(simulated.folder, models=[ModelName.CHARM]).update())
    tables = [f for f in findings if getattr(f, "key", "") == "charm.models"]
    assert [len(table.rows) for table in tables] == [12, 13, 14, 15]
    assert {row[0] for row in tables[-1].rows} == {"rows", "participants", "unseen"}
    found = latest(findings)
    [curve] = found["charm.loss"].series
    assert curve.y[-1] <= curve.y[0]
    assert "simulated" in found["charm.simulated"].text
    assert "too small to tell" in found["charm.verdict"].text
    figures = [f for f in found.values() if isinstance(f, Figure)]
    assert len(figures) == 10
    assert all(np.isfinite([*s.x, *s.y, *s.low, *s.high]).all() for f in figures for s in f.series)


def test_three_people_with_no_questionnaire_or_delays_get_a_result_and_are_told_what_is_missing(
    study, add_visit
):
    for values in ([1, 2] * 5, [2, None, 1, 1] * 3, [-1, 1] * 4):
        add_visit(study, values)
    analysis = CharmAnalysis(study.folder, models=[ModelName.CHARM, ModelName.ADAPTIVE])
    found = latest(analysis.update())
    assert "−2 or 0" in found["charm.unused"].text
    assert {
        "charm.few_people",
        "charm.no_questionnaire",
        "charm.no_delay",
        "charm.no_unseen",
    } <= set(found)
    summary = analysis.summary()
    assert (summary["ratings"], summary["participants"]) == (27, 3)
    assert {row["model"] for row in summary["results"]} == {*BASELINES, ModelName.ADAPTIVE}
    assert all(row["delay_r2"] is None for row in summary["results"])
    accuracy = {(row["model"], row["split"]): row["accuracy"] for row in summary["results"]}
    assert f"predicts {accuracy['adaptive', 'participants']:.1%} of" in found["charm.result"].text


def test_skipped_and_reworded_items_are_counted(study, add_visit):
    add_visit(study, [1, 2] * 5, {"Q1": 2, "Q2": None})
    text = study.questionnaire_file.read_text()
    study.questionnaire_file.write_text(text.replace(study.questionnaire().items[0].text, "Other."))
    for answer in (1, 5):
        add_visit(study, [0, 2] * 5, {"Q1": answer, "Q2": 3})
    found = latest(CharmAnalysis(study.folder, models=[ModelName.CHARM]).update())
    means = {
        found["charm.items"].x.categories[x]: y
        for s in found["charm.items"].series
        for x, y in zip(s.x, s.y, strict=True)
    }
    assert means == {"Q1": 2, "Q2": 3, "Q1_v2": 3}
    assert "reworded" in found["charm.gaps"].text


def test_it_refits_after_growth_or_an_exclusion_and_not_otherwise(kiosk):
    analysis = CharmAnalysis(kiosk.folder, models=BASELINES_ONLY)

    def comparison():
        latest(analysis.update())
        return analysis.comparison

    first = comparison()
    assert comparison() is first
    list(simulate(kiosk, 3))
    assert len(comparison().ratings.people) == 11
    with kiosk.open_store() as store:
        store.exclude(store.scalar("SELECT id FROM visits"), "careless")
    assert len(comparison().ratings.people) == 10 and not analysis.comparison.earlier


def test_practice_is_never_seen_and_a_filter_is_followed(simulated):
    assert not StudyRatings.of(simulated).rows["practice"].any()
    assert len(StudyRatings.of(simulated, Selection(task="another")).ratings) == 0


def test_a_window_is_measured_alike_whether_or_not_the_earlier_ones_were_rated():
    steps = StepData(reward=np.arange(100.0), observations={"sparse_reward": np.arange(100) // 40})
    [*_, after_all] = SceneCache().scenes("a", [(0, 30), (30, 60), (60, 90)], lambda _: steps)
    [alone] = SceneCache().scenes("a", [(60, 90)], lambda _: steps)
    assert alone.measures == after_all.measures
    assert (alone.measures["reward"], alone.measures["new_goals"]) == (74.5, 1)


def test_reproducing_on_other_data_says_so_and_shows_the_differences(simulated, study):
    found = latest(reproduce(simulated.folder))
    assert "not the paper's data set" in found["charm.other_data"].text
    rows = {name: cells for name, *cells in found["charm.reproduction"].rows}
    paper, ours, difference = (
        float(c.replace("−", "-")) for c in rows["charm, binary accuracy (%)"]
    )
    assert paper == 87.03 and difference == pytest.approx(ours - paper, abs=0.011)
    assert rows["charm against reward_only, five-point, t"][0] == "50.42"
    with pytest.raises(StudyError, match="atrium import charm"):
        next(reproduce(study.folder))
