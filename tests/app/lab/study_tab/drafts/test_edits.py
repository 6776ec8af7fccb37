import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.conditions import ConditionEdits
from app.lab.study_tab.drafts.outline import Step, drop, outline_rows, preview_step
from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.drafts.questions import Position, QuestionEdits
from study.design.questionnaire import When
from study.design.questions import QUESTION_KINDS
from study.errors import StudyError
from study.tables.scales.rows import Layout, pasted_rows, scale_items

TASKS = ["nut_assembly", "coffee_preparation"]


def saved(draft):
    draft.save()
    return draft.study.design()


def asked(design, when):
    return [page.items for page in design.pages("alone", when) if page.items]


@settings(max_examples=15)
@given(data=st.data())
def test_no_rearranging_loses_a_question_or_leaves_a_design_that_cannot_be_read(draft_of, data):
    draft = draft_of("compare")
    edits, before = QuestionEdits(draft), draft.study.design()
    for _ in range(4):
        rows = [row.target for row in outline_rows(draft) if isinstance(row.target, Position)]
        chosen = data.draw(st.lists(st.sampled_from(rows), min_size=1, max_size=4, unique=True))
        chosen.sort(key=rows.index)
        action = data.draw(st.sampled_from([*When, -1, 1, "join", "split"]))
        if isinstance(action, When):
            edits.move(chosen, action)
        elif isinstance(action, int):
            edits.shift(chosen, action)
        else:
            getattr(edits, action)(chosen)
    after = saved(draft)
    assert set(after.questionnaire.items) == set(before.questionnaire.items)
    assert sum(len(page.items) for page in after.questionnaire.all_pages()) == 12
    assert {"told_alone", "told_steered"} <= {page.id for page in after.questionnaire.pages}
    assert not after.missing_translations(TASKS)


def test_a_page_steps_into_the_next_place_and_a_question_stays_on_its_page(draft_of):
    draft = draft_of("compare")
    edits = QuestionEdits(draft)
    edits.shift([Position("impression")], -1)
    edits.shift([Position("impression", "impression_1"), Position("impression", "impression_4")], 1)
    assert asked(saved(draft), When.AFTER_CLIP) == [tuple(f"impression_{n}" for n in "2134")]


@pytest.mark.parametrize(
    ("dragged", "above", "pages"),
    [
        (Position("age"), Position("attitudes", "attitude_2"), "gender|1 age 2 3 4"),
        (Position("attitudes", "attitude_1"), Position("told_alone"), "age|gender|2 3 4 1"),
        (Position("attitudes", "attitude_3"), Position("gender"), "age|3|gender|1 2 4"),
        (Position("age"), Step.DEBRIEFING, "gender|1 2 3 4"),
    ],
)
def test_a_dragged_question_lands_where_it_is_dropped(draft_of, dragged, above, pages):
    draft = draft_of("compare")
    rows = outline_rows(draft)
    drop(QuestionEdits(draft), rows, [dragged], [row.target for row in rows].index(above))
    found = "|".join(map(" ".join, asked(saved(draft), When.BEFORE)))
    assert found.replace("attitude_", "") == pages


def test_a_question_asked_again_is_one_item_that_outlasts_either_asking(draft_of):
    draft = draft_of("compare")
    edits = QuestionEdits(draft)
    edits.ask_again([Position("attitudes", "attitude_2")], When.END)
    edits.remove([Position("attitudes")])
    design = saved(draft)
    assert asked(design, When.END) == [("attention",), ("comment",), ("attitude_2",)]
    kept = [key for key in design.translations["es"] if "attitude" in key]
    assert kept == ["items.attitude_2.text"]


@pytest.mark.parametrize("kind", QUESTION_KINDS)
def test_trying_another_kind_and_going_back_loses_nothing(draft_of, kind):
    draft = draft_of("compare")
    edits = QuestionEdits(draft)
    edits.set_on_items(["attention", "attitude_3"], "kind", kind)
    assert all("has no" not in problem.text for problem in draft.problems)
    edits.set_on_items(["attention", "attitude_3"], "kind", "scale")
    assert not draft.edited


def test_translations_follow_a_renamed_question_and_a_reworded_answer(draft_of):
    draft = draft_of("compare")
    QuestionEdits(draft).rename_item("age", "age.band")
    texts.set_text(draft, "labels.Disagree", "No. Not really")
    design = saved(draft)
    assert design.words("es")("items.age.band.text") == "¿Qué edad tienes?"
    assert design.words("es").label("No. Not really") == "En desacuerdo"
    assert [item.right for item in design.questionnaire.items if item.right] == [
        ("No. Not really",)
    ]
    with pytest.raises(StudyError, match="Another question"):
        QuestionEdits(draft).rename_item("gender", "COMMENT")


def test_every_text_that_is_listed_can_be_reworded_and_translated(draft_of):
    draft = draft_of("compare")
    ConditionEdits(draft).change("alone", "wording", "ratings.whole_prompt", "And it alone?")
    rows = [row for row in texts.text_rows(draft, ["a. task"]) if row.key[:9] != "language."]
    wanted = {}
    with draft.change():
        for row in rows:
            words = texts.text_of(draft, row.key) + "!"
            texts.set_text(draft, row.key, f"¡{words}", "es")
            wanted[row.key] = words
    with draft.change():
        wanted = {texts.set_text(draft, key, words): words for key, words in wanted.items()}
    design = saved(draft)
    assert {"consent.text", "pages.told_alone.text", "tasks.a. task.goal"} <= wanted.keys()
    assert {key: design.texts[key] for key in wanted} == wanted
    assert all(design.translations["es"][key] == f"¡{words}" for key, words in wanted.items())


def test_a_question_that_is_only_two_opposite_words_is_translated_with_them(draft_of):
    draft = draft_of("compare")
    items = scale_items(pasted_rows("Cold | Warm", Layout.OPPOSITES), "warmth", (), 5)
    QuestionEdits(draft).add_scale(items, "", When.END)
    assert texts.to_translate(draft, TASKS) == {"labels.Cold", "labels.Warm"}
    texts.set_text(draft, "labels.Cold", "Frío", "es")
    texts.set_text(draft, "labels.Warm", "Cálido", "es")
    assert saved(draft).words("es")("items.warmth_1.text") == "Frío – Cálido"


def test_a_bundled_translation_fills_in_only_what_the_study_has_not_reworded(draft_of):
    draft = draft_of()
    texts.set_text(draft, "attract.title", "Meet our robots")
    texts.add_language(draft, "es", "Español", "en")
    design = saved(draft)
    missing = design.missing_translations(TASKS)["es"]
    assert design.settings.languages == ("en", "es")
    assert {"attract.title", "consent.text", "items.Q1.text"} <= set(missing)
    assert "frame.stop" not in missing


def test_the_search_finds_words_in_any_language_without_their_accents(draft_of):
    draft = draft_of("compare")
    found = texts.matching(draft, texts.text_rows(draft, TASKS), "CUAL genero")
    assert [row.key for row in found] == ["items.gender.text"]


def test_a_placeholder_that_is_not_filled_in_is_a_problem_of_its_own_cell(draft_of):
    draft = draft_of("compare")
    texts.set_text(draft, "attract.length", "{minutos} min", "es")
    assert "{minutes}" in draft.problems_in(Part.WORDING, "wording.es.toml")["attract.length"]


def test_a_renamed_condition_keeps_its_pages_settings_and_translated_wording(draft_of):
    draft = draft_of("compare")
    edits = ConditionEdits(draft)
    edits.change("alone", "settings", "ratings.timeout_s", -1)
    assert "greater than 0" in draft.problems_in(Part.CONDITION, "alone")["ratings.timeout_s"]
    edits.change("alone", "settings", "ratings.timeout_s", 9)
    edits.change("alone", "wording", "ratings.whole_prompt", "Alone?")
    texts.set_text(draft, "conditions.alone.ratings.whole_prompt", "¿Solo?", "es")
    draft.save()
    edits.rename_condition("alone", "by itself")
    edits.add_factor("speed", ["slow", "fast"])
    design, both = saved(draft), "by itself / slow"
    assert len(design.settings.condition_names) == 4
    assert design.settings.in_condition(both).ratings.timeout_s == 9
    assert design.words("es", both)("ratings.whole_prompt") == "¿Solo?"
    assert "told_alone" in [page.id for page in design.pages(both, When.BEFORE)]


def test_the_pages_of_a_removed_condition_are_never_shown_to_everybody(draft_of):
    draft = draft_of("compare")
    ConditionEdits(draft).remove(["alone", "steered"])
    design = saved(draft)
    assert not design.settings.factors
    assert not [page for page in design.questionnaire.pages if "told" in page.id]


@pytest.mark.parametrize("names", [["a"], ["a", "a"], ["a", "paused"], ["a", "b / c"]])
def test_conditions_that_could_not_be_told_apart_are_refused(draft_of, names):
    draft = draft_of()
    with pytest.raises(StudyError):
        ConditionEdits(draft).add_factor("told", names)
    assert not draft.edited


def test_a_preview_from_an_empty_place_starts_at_the_next_step_that_is_shown(draft_of):
    rows = outline_rows(draft_of())
    starts = {row.target: preview_step(rows, row) for row in rows}
    assert (starts[When.BEFORE], starts[Step.TRIALS]) == ("page:item Q1", "ratings")
    assert (starts[When.AFTER_CLIP], starts[When.END]) == ("comparisons", "thanks")
