import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.drafts.questions import Position, QuestionEdits
from study.design.questionnaire import When
from study.errors import StudyError


def item(name):
    return (
        f'# Above {name}\n[[items]]  # Heading of {name}\nid = "{name}"\n# Inside {name}\n'
        f'domain = "d"  # Beside {name}\ntext = "Text"\noptions = ["No", "Yes"]\n'
    )


def saved(draft):
    return draft.study.questionnaire_file.read_text(encoding="utf-8")


@given(order=st.permutations("abcd"), kept=st.integers(0, 4))
def test_comments_move_and_stay_with_their_items(draft_of, order, kept):
    draft = draft_of(questionnaire="\n".join(["# Opening\n", *map(item, "abcd"), "# Closing\n"]))
    edits = QuestionEdits(draft)
    for name in order:
        edits.move([Position(f"item {name}")], When.BEFORE)
    edits.remove([Position(f"item {name}") for name in order[kept:]])
    draft.save()
    assert saved(draft) == "\n".join(["# Opening\n", *map(item, order[:kept]), "# Closing\n"])


@given(text=st.text(min_size=1))
def test_any_text_is_saved_as_typed_beside_its_comment_though_the_item_is_renamed(draft_of, text):
    draft = draft_of(questionnaire=item("a"))
    QuestionEdits(draft).set_on_items(["a"], "domain", text)
    QuestionEdits(draft).rename_item("a", "b")
    draft.save()
    assert [(i.id, i.domain) for i in draft.study.questionnaire().items] == [("b", text)]
    assert all(f"# {where} a" in saved(draft) for where in ("Above", "Inside", "Beside"))


@pytest.mark.parametrize(("preset", "name"), [("default", "Q3"), ("compare", "gender")])
def test_editing_one_bundled_item_changes_one_line(draft_of, preset, name):
    draft = draft_of(preset)
    before = saved(draft).splitlines()
    QuestionEdits(draft).set_on_items([name], "text", "New words")
    draft.save()
    changed = [
        new for old, new in zip(before, saved(draft).splitlines(), strict=True) if old != new
    ]
    assert changed == ['text = "New words"']


@pytest.mark.parametrize(
    "text",
    ["", 'items = [{id = "a", domain = "d", text = "t", options = ["No", "Yes"]}]', item("a")],
)
def test_a_new_item_needs_its_text_and_nothing_is_written_until_then(draft_of, text):
    draft = draft_of(questionnaire=text)
    edits = QuestionEdits(draft)
    (new,) = edits.items_at([edits.add_question("scale", When.END)])
    with pytest.raises(StudyError):
        draft.save()
    assert list(draft.problems_in(Part.ITEM, new)) == ["text"] and saved(draft) == text
    edits.set_on_items([new], "text", "New")
    draft.save()
    assert [page.items for page in draft.study.design().pages(None, When.END)] == [(new,)]


def test_a_misspelt_key_is_left_to_the_text_editor_and_holds_no_other_file_back(draft_of):
    draft = draft_of(questionnaire=item("a") + "revresed = true\n")
    assert "Did you mean reversed?" in draft.problems_in(Part.FILE, "questionnaire.toml")[""]
    draft.set_setting("title", "Mine")
    draft.save()
    assert draft.study.settings().title == "Mine" and "revresed" in saved(draft)


def test_a_section_that_is_not_a_table_is_a_mistake_that_edits_cannot_hide(draft_of):
    draft = draft_of(study="ratings = 3\n")
    draft.set_setting("ratings.rollouts", 1)
    assert draft.needs_text_editor("study.toml")


def test_another_programs_change_is_merged_and_only_one_to_the_same_key_clashes(draft_of):
    draft = draft_of()
    draft.set_setting("title", "Mine")
    draft.study.change_settings({"ratings.rollouts": 1})
    draft.reload()
    assert (draft.setting("title"), draft.setting("ratings.rollouts")) == ("Mine", 1)
    assert not draft.file("study.toml").clashes
    draft.study.change_settings({"title": "Theirs"})
    draft.reload()
    assert draft.setting("title") == "Mine" and draft.file("study.toml").clashes


def test_undo_takes_back_a_whole_word_typed_and_a_removal_with_its_translations(draft_of):
    draft = draft_of("compare")
    QuestionEdits(draft).remove([Position("attitudes")])
    for typed in ("M", "Mi", "Mine"):
        draft.set_setting("title", typed)
    draft.undo()
    assert draft.setting("title") == "Two robots compared" and draft.edited
    draft.undo()
    assert not draft.edited and not draft.can_undo


@pytest.mark.parametrize(
    ("name", "value", "beside", "words"),
    [
        ("options", [], "options", "Write 2 to 11 answers, one on each line."),
        ("text", "", "text", "Write the question."),
        ("kind", "ends", "ends", "Write a word for each end."),
        ("check", "attention", "right", "Say which answers are right."),
    ],
)
def test_a_mistake_in_a_question_is_put_in_plain_words_beside_its_field(
    draft_of, name, value, beside, words
):
    draft = draft_of()
    QuestionEdits(draft).set_on_items(["Q1"], name, value)
    assert draft.problems_in(Part.ITEM, "Q1") == {beside: words}
