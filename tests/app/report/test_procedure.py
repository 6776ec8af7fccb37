import pytest

from app.report.departures import charm_departures, mobt_departures
from app.report.methods import methods
from app.report.procedure import read_procedure
from app.simulation import simulate
from study.folder import Study
from study.frames import read_frames
from study.tables.importing.importing import import_table


def described(study):
    with read_frames(study) as frames:
        procedure = read_procedure(frames)
    charm, mobt = (" ".join(listed(procedure)) for listed in (charm_departures, mobt_departures))
    return methods(procedure), charm, mobt


def test_the_methods_follow_what_visits_ran_with_and_not_todays_settings(study):
    list(simulate(study, 2))
    study.change_settings({"ratings.window_steps": 45, "ratings.conditions": ["unpaused"]})
    list(simulate(study, 1, seed=1))
    study.change_settings({"ratings.timeout_s": 9, "comparisons.count": 3})
    paragraph, charm, mobt = described(study)
    assert paragraph.startswith("Simulated participants, not people, made 3 visits")
    assert "Every 30 steps (2 visits) or 45 steps (1 visit)" in paragraph
    assert "paused in 2 visits and kept moving in 1 visit" in paragraph
    assert "up to 5 s" in paragraph
    assert "15 pairs" in paragraph
    assert "45 steps (1 visit)" in charm
    assert "kept moving in 1 visit" in charm
    assert "prompt waited" not in charm
    assert "“Better in different ways”" in mobt


@pytest.mark.parametrize(
    ("changes", "departure"),
    [
        ({"ratings.timeout_s": 8}, "Here it waited 8 s."),
        ({"ratings.blink_hz": 0}, "steady in 1 visit"),
        ({"ratings.max_windows": 2}, "a limit on windows"),
        ({"ratings.rollouts": 1}, "Here a visit had 1."),
        ({"visit.questionnaire": False}, "1 visit had no questionnaire"),
        ({"visit.tasks": ["nut_assembly"]}, "the ratings were of nut assembly."),
    ],
)
def test_each_changed_setting_is_a_departure(study, changes, departure):
    study.change_settings(changes)
    list(simulate(study, 1))
    assert departure in described(study)[1]


def test_an_edited_item_is_a_departure(study):
    text = study.questionnaire_file.read_text(encoding="utf-8")
    study.questionnaire_file.write_text(text.replace("count on", "lean on"), encoding="utf-8")
    list(simulate(study, 1))
    assert "edited or added for this study: Q1." in described(study)[1]


def test_a_block_that_nobody_saw_is_not_described(tmp_path):
    study = Study.create(tmp_path / "study", "mobt")
    study.change_settings({"comparisons.count": 2, "comparisons.active": False})
    list(simulate(study, 1))
    paragraph, charm, _ = described(study)
    assert "2 pairs" in paragraph
    assert "rating" not in paragraph
    assert not charm


def test_no_procedure_is_claimed_for_imported_answers(study, tmp_path):
    (tmp_path / "t.csv").write_text("participant,value\na,1\nb,2\n")
    import_table("ratings", tmp_path / "t.csv", study.folder)
    paragraph, charm, _ = described(study)
    assert paragraph.startswith("The answers of 2 participants were imported.")
    assert "kiosk" not in paragraph
    assert not charm


def test_the_methods_cover_the_whole_design_of_an_experiment(tmp_path):
    study = Study.create(tmp_path / "study", "compare")
    list(simulate(study, 4))
    paragraph, charm, mobt = described(study)
    for words in (
        "They chose a language: English (",
        "“alone” (2 visits) or “steered” (2 visits)",
        "In “steered”, a page said",
        "Before the trials, they were asked 6 items: age (one choice)",
        "Each clip played whole",
        "After each agent's clips, they were asked 4 items: impression",
        "always of different agents",
        "comment (free text)",
        "check “attention” excluded the visit",
        "how they had been misled",
    ):
        assert words in paragraph
    for untrue in ("30 steps", "same stage", "robot paused"):
        assert untrue not in paragraph + mobt
    assert "every whole clip" in charm
