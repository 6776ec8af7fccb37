import json
import re
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis.charm import import_charm
from app.analysis.findings import Figure, Statement
from app.analysis.results import ResultsAnalysis, request_results
from app.analysis.results.analysis import findings, request_tests
from app.analysis.results.planned_size import renew_early_look
from app.analysis.results.r_script import export_with_script
from app.simulation import simulate
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.records import Visit
from study.selection import Selection
from study.tables.importing.importing import import_table
from tests.inputs.shared_clips import shared_clips


def difference(results, measure, a, b):
    [found] = (
        d for d in results["differences"] if (d["measure"], d["a"], d["b"]) == (measure, a, b)
    )
    return found


def words(shown):
    return "\n".join(finding.text for finding in shown if isinstance(finding, Statement))


@pytest.fixture
def results_of(tmp_path):
    def results_of(rows):
        rows.to_csv(tmp_path / "ratings.csv", index=False)
        return request_results(tmp_path / "ratings.csv")

    return results_of


def test_a_planted_difference_is_found_and_said_in_plain_words(compared):
    results = request_results(compared.folder)
    found = results.as_json()
    rating = difference(found, "rating", "careful", "hasty")
    assert rating["low"] < 2 < rating["high"]
    assert re.match(
        r"“careful” was rated \d\.\d\d points higher than “hasty” \(", rating["sentence"]
    )
    assert (
        "as shown in these clips" in difference(found, "impression", "careful", "hasty")["sentence"]
    )
    assert "could still be up to" in difference(found, "rating", "alone", "steered")["sentence"]
    assert found["covariate"] == "attitude"
    assert not found["seen_early"]
    assert next(findings(results)).text.startswith("Main outcome: “careful” was rated")


def test_wins_are_counted_for_the_agent_whichever_side_it_was_on(compared):
    with read_frames(compared) as frames:
        pairs = fitted(frames.comparisons)
    won = [
        row[f"{row['outcome']}_agent"]
        for _, row in pairs.iterrows()
        if row["outcome"] in ("left", "right")
    ]
    [tally] = request_results(compared.folder).as_json()["comparisons"]
    assert (tally["a_won"], tally["b_won"]) == (won.count("careful"), won.count("hasty"))


def test_each_clips_wins_and_losses_are_counted(compared):
    with read_frames(compared) as frames:
        pairs, names = fitted(frames.comparisons), frames.clips.set_index("clip")["name"]
    won, lost = Counter(), Counter()
    for side, other in ("left", "right"), ("right", "left"):
        won.update(names[pairs.loc[pairs["outcome"] == side, f"{side}_clip"]])
        lost.update(names[pairs.loc[pairs["outcome"] == side, f"{other}_clip"]])
    shown = findings(request_results(compared.folder))
    [table] = (finding for finding in shown if finding.key == "results.comparison.clips")
    assert {row[1]: row[2:4] for row in table.rows} == {
        name: (str(won[name]), str(lost[name])) for name in names
    }


def test_a_line_for_a_paper_names_its_measure_and_covariate(compared):
    found = request_results(compared.folder).as_json()
    subject = "Ratings (adjusted for “attitude”), "
    assert difference(found, "rating", "alone", "steered")["paper"].startswith(subject)
    assert found["interactions"][0]["paper"].startswith(f"{subject}agent × ")
    assert "adjusted for" not in difference(found, "attitude", "alone", "steered")["paper"]


def test_a_question_in_no_scale_is_given_in_its_own_words(study):
    item = 'id = "Q1"\nkind = "slider"\ntext = "Would you trust it?"\nends = ["No", "Yes"]'
    page = 'id = "last"\nwhen = "end"\nitems = ["Q1"]'
    study.questionnaire_file.write_text(f"[[items]]\n{item}\n[[pages]]\n{page}\n")
    study.change_settings({"ratings.conditions": ["paused", "unpaused"], "comparisons.count": 0})
    list(simulate(study, 4))
    said = words(findings(request_results(study.folder)))
    assert "“Q1” is the question “Would you trust it?”" in said


def test_the_opening_says_when_each_condition_showed_its_own_agent(results_of):
    rows = shared_clips().query("agent != 'c'")
    rows = rows.assign(condition="with " + rows["agent"])
    rows["participant"] += rows["agent"]
    assert "just as much a difference by condition" in next(findings(results_of(rows))).text


def test_no_difference_is_called_possible_that_is_wider_than_the_scale(results_of):
    rows = {"participant": list("ppqq"), "agent": list("abab"), "value": [2, -2, 0, 1]}
    found = difference(results_of(pd.DataFrame(rows)).as_json(), "rating", "a", "b")
    assert found["high"] > 4
    assert "up to 4.00 points higher or 4.00 points lower" in found["sentence"]


def test_a_table_of_those_who_stayed_says_nothing_of_drop_out(results_of):
    assert results_of(shared_clips()).as_json()["drop_out"] is None


def test_every_person_has_a_point_beside_each_agents_mean(compared):
    results = request_results(compared.folder)
    [figure] = (f for f in findings(results) if f.key == "results.rating.agent")
    assert len(figure.series[0].y) == 2 * len(results.answers.participants)


def test_the_command_prints_one_object_and_loads_no_torch(compared):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "app",
        "results",
        compared.folder,
        "--json",
    ]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert {"differences", "means", "reliability"} <= set(json.loads(run.stdout))
    assert "scipy" in run.stderr
    assert "torch" not in run.stderr


def test_before_the_planned_size_tests_wait_for_a_request_that_is_remembered(tmp_path):
    study = Study.create(tmp_path / "early", "compare")
    request_tests(study.folder)  # With no answers there is nothing to see.
    list(simulate(study, 6))

    def page(once_seen=False):
        if once_seen:
            renew_early_look(study)
        return list(ResultsAnalysis(study.folder).update())

    assert "CI" not in words(page() + page(once_seen=True))
    assert "seen early" not in words(page())
    assert not any(len(s.low) for f in page() if isinstance(f, Figure) for s in f.series)
    request_tests(study.folder)
    assert "95% CI" in words(page())
    list(simulate(study, 3))
    assert "CI" not in words(page())
    assert "95% CI" in words(page(once_seen=True))
    study.change_settings({"analysis.planned_participants": 5})
    assert "seen early" in words(page())
    assert "It was once 60" in words(page())


def test_a_condition_that_one_kiosk_ran_alone_gets_no_test(tmp_path):
    study = Study.create(tmp_path / "kiosks", "compare")
    list(simulate(study, 8))
    with study.open_store() as store, store.transaction():
        for visit in store.visits():
            store.update(Visit, visit.id, kiosk=f"hall of {visit.condition}")
    found = request_results(study.folder).as_json()
    assert {d["factor"] for d in found["differences"]} == {"agent", "task"}
    assert "each kiosk ran only one condition" in found["untested"][0]


def test_an_agent_that_one_kiosk_showed_alone_gets_no_test(study):
    study.change_settings({"comparisons.count": 0, "ratings.whole_clips": True})
    for seed, agent in enumerate(("careful", "hasty")):
        study.change_settings({"visit.agents": [agent]})
        list(simulate(study, 4, seed=seed))
    assert "agent" in {d["factor"] for d in request_results(study.folder).as_json()["differences"]}
    with study.open_store() as store, store.transaction():
        for visit in store.visits():
            store.update(Visit, visit.id, kiosk=visit.configuration)
    found = request_results(study.folder).as_json()
    assert "agent" not in {d["factor"] for d in found["differences"]}
    assert "each kiosk ran only one agent" in found["untested"][0]


def test_exclusions_that_make_a_difference_clear_are_pointed_out(results_of):
    rows = (
        shared_clips().query("agent != 'c'").drop(columns=["clip", "task", "condition", "window"])
    )
    contrary = rows.assign(participant="x" + rows["participant"], value=-rows["value"], excluded=1)
    results = results_of(pd.concat([rows.assign(excluded=0), contrary]))
    assert difference(results.as_json(), "rating", "a", "b")["p"] < 0.001
    assert "34 excluded or repeat visits changes 1 conclusion" in words(findings(results))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.query("participant == 'p1'"), "all one person's"),
        (lambda rows: rows.query("clip in ('a-lift-1', 'b-lift-1')"), "as shown in these clips"),
        (
            lambda rows: rows.query("clip == 'a-lift-1'").assign(condition="x"),
            "no difference to test",
        ),
        (lambda rows: rows.drop(columns=["clip", "window"]), "as shown in these clips"),
        (lambda rows: rows.query("clip in ('a-lift-1', 'b-lift-1')"), "rated of “a” and “b”, so"),
        (lambda rows: rows.assign(value=2), "no variance"),
        (
            lambda rows: rows.query("agent != 'a' or task != 'lift'"),
            "nobody has answered about “a” with",
        ),
        (lambda rows: rows.assign(task=rows["agent"]), "cannot be told apart"),
        (lambda rows: rows.head(1), "no difference to test"),
        (lambda rows: rows.assign(excluded=1), "No answer counts yet"),
    ],
)
def test_a_degenerate_study_gets_a_sentence_that_names_the_cause(results_of, change, cause):
    results = results_of(change(shared_clips()))
    shown = list(findings(results))
    assert cause in words(shown)
    assert not re.search(r"\bnan\b|\binf\b", words(shown))
    json.dumps(results.as_json(), allow_nan=False)


@settings(max_examples=12)
@given(st.integers(1, 40), st.integers(0, 1000))
def test_no_handful_of_ratings_gives_a_nan(tmp_path_factory, count, seed):
    file = tmp_path_factory.mktemp("few") / "ratings.csv"
    shared_clips().head(200).sample(count, random_state=seed).to_csv(file, index=False)
    results = request_results(file)
    json.dumps(results.as_json(), allow_nan=False)
    assert not re.search(r"\bnan\b|\binf\b", words(findings(results)))


def test_a_task_that_nobody_saw_is_an_error(compared):
    with pytest.raises(StudyError, match="the task 'nuts'"):
        request_results(compared.folder, Selection(task="nuts"))


def test_the_published_charm_data_agree_with_lmertest_and_psych(charm_checkout, tmp_path):
    """R's model: value ~ agent * task + (1 | p) + (1 | p:agent) + (1 | p:task)."""
    list(import_charm(charm_checkout, tmp_path / "charm"))
    found = request_results(tmp_path / "charm").as_json()
    for a, b, *expected in (
        ("medium", "minimal", 0.3003, 0.115, 174, 0.0197),
        ("minimal", "well", -0.3840, 0.114, 174, 0.0029),
        ("coffee_preparation", "nut_assembly", 0.722, 0.103, 44.3, 1.15e-8),
    ):
        own = difference(found, "rating", a, b)
        figures = [own[key] for key in ("estimate", "error", "df", "p_adjusted")]
        assert figures == pytest.approx(expected, rel=0.015)
    [interaction] = found["interactions"]
    assert (interaction["f"], interaction["p"]) == pytest.approx((3.49575, 0.0324661), rel=1e-3)
    scales = {scale["scale"]: scale for scale in found["reliability"]}
    assert scales["teaching_style"]["alpha"] == pytest.approx(0.9252373)
    assert scales["trust"]["alpha"] == pytest.approx(-0.4254640)
    assert scales["trust"]["looks_reversed"] == ["Q3"]


def test_comparisons_of_items_with_no_agents_say_so_and_still_export(study, tmp_path):
    (tmp_path / "t.csv").write_text("participant,left,right,outcome\na,x,y,left\nb,y,x,equal\n")
    import_table("comparisons", tmp_path / "t.csv", study.folder)
    assert "two different named agents" in words(findings(request_results(study.folder)))
    export_with_script(study, tmp_path / "export")
    assert (tmp_path / "export" / "materials" / "results.R").exists()
