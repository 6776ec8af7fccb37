import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.lab.study_tab.items_draft import ItemsDraft, place_of
from study.design.tomlfiles import MistakesError
from study.folder import Study


def item(name):
    return (
        f'# Above {name}\n[[items]]  # Heading of {name}\nid = "{name}"\n# Inside {name}\n'
        f'domain = "d"  # Beside {name}\ntext = "Text"\noptions = ["No", "Yes"]\n'
    )


def draft_of(folder, text):
    Study(folder).questionnaire_file.write_text(text, encoding="utf-8")
    return ItemsDraft(Study(folder))


def saved(folder):
    return Study(folder).questionnaire_file.read_text(encoding="utf-8")


@given(order=st.permutations("abcd"), kept=st.integers(0, 4))
def test_comments_move_and_stay_with_their_items(tmp_path_factory, order, kept):
    folder = tmp_path_factory.mktemp("study")
    draft = draft_of(folder, "\n".join(["# Opening\n", *map(item, "abcd"), "# Closing\n"]))
    draft.entries = [draft.entries["abcd".index(name)] for name in order[:kept]]
    draft.save()
    assert saved(folder) == "\n".join(["# Opening\n", *map(item, order[:kept]), "# Closing\n"])


@given(text=st.text(min_size=1))
def test_any_text_is_saved_as_typed_beside_its_comment(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("study")
    draft = draft_of(folder, item("a"))
    draft.edit(0, "domain", text)
    draft.save()
    assert Study(folder).questionnaire().items[0].domain == text
    assert all(f"# {where} a" in saved(folder) for where in ("Above", "Inside", "Beside"))


def test_editing_one_bundled_item_changes_one_line(study):
    before, draft = saved(study.folder).splitlines(), ItemsDraft(study)
    draft.edit(2, "text", "New words")
    draft.save()
    after = saved(study.folder).splitlines()
    assert [new for old, new in zip(before, after, strict=True) if old != new] == [
        'text = "New words"'
    ]


@pytest.mark.parametrize(
    "text",
    ["", 'items = [{id = "a", domain = "d", text = "t", options = ["No", "Yes"]}]', item("a")],
)
def test_a_new_item_needs_its_text_and_nothing_is_written_until_then(tmp_path, text):
    draft = draft_of(tmp_path, text)
    count = len(draft.entries)
    draft.insert(count)
    with pytest.raises(MistakesError) as refusal:
        draft.save()
    assert [place_of(mistake) for mistake in refusal.value.mistakes] == [(count, "text")]
    assert saved(tmp_path) == text
    draft.edit(count, "text", "New")
    draft.edit(count, "reversed", True)
    draft.save()
    assert [i.reversed for i in Study(tmp_path).questionnaire().items] == [False] * count + [True]


def test_a_misspelt_key_is_left_to_the_text_editor(tmp_path):
    draft = draft_of(tmp_path, item("a") + "revresed = true\n")
    assert "Did you mean reversed?" in draft.unreadable
