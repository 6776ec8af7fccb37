import re

import pytest

from study.check import check
from study.clips.editing import relabel
from study.design.settings import Settings
from study.design.tomlfiles import validate
from study.errors import StudyError
from study.folder import Study


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study", "compare")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def test_the_compare_preset_has_four_clips_of_each_robot_and_no_problem(study):
    checked = check(study)
    assert sorted(clip.agent for clip in checked.clips) == ["careful"] * 4 + ["hasty"] * 4
    assert checked.problems == []


def test_check_names_each_missing_translation(study):
    edit(study.folder / "wording.es.toml", 'stop = "Parar"\n', "")
    edit(study.questionnaire_file, '"Woman"', '"Female"')
    (problem,) = check(study).problems
    assert problem.endswith("wording.es.toml: has no translation of frame.stop, labels.Female.")


def test_a_language_with_no_file_lacks_everything(study):
    study.change_settings({"languages": ["en", "es", "fr"]})
    (problem,) = check(study).problems
    assert re.search(r"wording.fr.toml: has no translation of language.name, .* \d+ more", problem)


def test_an_option_keeps_its_translation_when_it_moves(study):
    edit(study.questionnaire_file, '"Woman", "Man"', '"Man", "Woman"')
    design = study.design()
    options = design.questionnaire.items[1].options
    assert [design.words("es").label(option) for option in options[:2]] == ["Hombre", "Mujer"]


def test_a_condition_changes_settings_and_wording_in_each_language(study):
    changes = 'settings.ratings.timeout_s = 9\nwording.ratings.watch = "Watch the pilot"'
    edit(study.settings_file, 'name = "steered"', f'name = "steered"\n{changes}')
    assert "conditions.steered.ratings.watch" in check(study).problems[0]
    spanish = '[conditions.steered]\nratings.watch = "Mira al piloto"\n[labels]'
    edit(study.folder / "wording.es.toml", "[labels]", spanish)
    design, names = study.design(), ("alone", "steered")
    assert [design.settings.in_condition(name).ratings.timeout_s for name in names] == [20, 9]
    assert [
        design.words(code, name)("ratings.watch") for code in ("en", "es") for name in names
    ] == [
        *("Watch the robot", "Watch the pilot"),
        *("Mira al robot", "Mira al piloto"),
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("questionnaire.toml", '["alone"]', '["Alone"]', "pages.4.conditions: .*no condition"),
        ("questionnaire.toml", 'items = ["age"]', 'items = ["agee"]', "no item's id"),
        ("questionnaire.toml", 'items = ["age"]', 'items = ["gender"]', "asked twice"),
        ("study.toml", '"steered"', '"alone"', "'alone' is taken"),
        ("study.toml", '"steered"', '"a"\nsettings.kiosk.idle_s = 1', "cannot change kiosk.idle_s"),
        ("study.toml", '"steered"', '"a"\nsettings.ratings.rollouts = -1', "a: ratings.rollouts"),
        ("study.toml", '"steered"', '"a"\nwording.consent.title = "x"', "same in every condition"),
        ("study.toml", '"steered"', '"a"\nwording.ratings.wach = "x"', "mean ratings.watch"),
        ("study.toml", '= ["en", "es"]', '= ["en", "../es"]', "languages.2"),
        ("wording.es.toml", "Tu código: {code}", "Tu código", "must hold {code}"),
    ],
)
def test_a_mistake_is_named_with_its_file(study, file, old, new, cause):
    edit(study.folder / file, old, new)
    with pytest.raises(StudyError, match=f"{file}: .*{cause}"):
        study.design()


def test_a_questionnaire_that_is_switched_off_need_not_be_sound(study):
    study.questionnaire_file.write_text("[[items]")
    study.change_settings({"visit.questionnaire": False})
    assert study.design().asked.items == ()


def test_a_study_that_misleads_needs_a_debriefing():
    with pytest.raises(StudyError, match="needs a debriefing"):
        validate(Settings, {"debriefing": {"misleading": True}}, "study.toml")


def test_two_factors_cannot_change_one_setting():
    factors = [
        {"name": name, "conditions": [{"name": name, "settings": {"ratings.rollouts": 1}}]}
        for name in "ab"
    ]
    with pytest.raises(StudyError, match="changed by a too"):
        validate(Settings, {"factors": factors}, "study.toml")


@pytest.mark.parametrize("misnamed", ["Sorting_rings", "sorting", "Rings"])
def test_wording_for_a_misnamed_task_is_an_error_that_names_the_task(study, misnamed):
    edit(study.clips()[0].folder / "clip.toml", '"coffee_preparation"', '"Sorting rings"')
    edit(study.wording_file, "[other_tasks]", f'[tasks.{misnamed}]\ngoal = "Sort."\n[other_tasks]')
    (problem,) = check(study).problems
    assert f"tasks.{misnamed}" in problem
    assert 'write [tasks."Sorting rings"]' in problem


def test_a_task_that_is_shown_under_its_label_needs_a_translated_name(study):
    relabel(study, "nut_assembly-*", task="Crossing the hall")
    (problem,) = check(study).problems
    assert problem.endswith("has no translation of tasks.Crossing the hall.name.")
    header = '[tasks."Crossing the hall"]'
    edit(study.folder / "wording.es.toml", header, f'{header}\nname = "Cruzar la sala"')
    assert check(study).problems == []
    assert study.design().words("es").task_name("Crossing the hall") == "Cruzar la sala"
