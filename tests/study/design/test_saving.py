from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from study.design.conditions import Condition, Factor
from study.design.design import read_design
from study.design.presets import write_preset
from study.design.questionnaire import Page, Questionnaire
from study.design.questions import Item
from study.design.saving import save_design
from study.design.tomlfiles import MistakesError

TEXTS = st.text(st.sampled_from("ab.\n\"'\\#[] é日ع"), min_size=1).filter(str.strip)


def preset(folder, name="compare"):
    write_preset(name, folder)
    return read_design(folder)


def files(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def test_one_change_alters_one_line(tmp_path):
    old, before = preset(tmp_path), files(tmp_path)
    spanish = {**old.translations["es"], "items.age.text": "¿Tu edad?"}
    items = [item.model_copy(update={"required": True}) for item in old.questionnaire.items[:1]]
    asked = Questionnaire(items=(*items, *old.questionnaire.items[1:]), pages=old.asked.pages)
    save_design(tmp_path, old, replace(old, questionnaire=asked, translations={"es": spanish}))
    before["wording.es.toml"] = before["wording.es.toml"].replace("¿Qué edad tienes?", "¿Tu edad?")
    after = files(tmp_path)
    after["questionnaire.toml"] = after["questionnaire.toml"].replace("required = true\n", "", 1)
    assert after == before


def test_a_comment_moves_with_its_item_and_edits_made_meanwhile_stay(tmp_path):
    old, path = preset(tmp_path, "default"), tmp_path / "questionnaire.toml"
    text = path.read_text().replace('[[items]]\nid = "Q3"', '# From Nomura.\n[[items]]\nid = "Q3"')
    path.write_text(text + '\n[[items]]\nid = "late"\nkind = "text"\ntext = "More?"\n')
    backwards = Questionnaire(items=old.questionnaire.items[::-1])
    save_design(tmp_path, old, replace(old, questionnaire=backwards))
    assert '# From Nomura.\n[[items]]\nid = "Q3"' in path.read_text()
    ids = [item.id for item in read_design(tmp_path).questionnaire.items]
    assert ids == [*(f"Q{n}" for n in range(28, 0, -1)), "late"]


def test_a_mistake_between_files_writes_nothing(tmp_path):
    old, before = preset(tmp_path), files(tmp_path)
    with pytest.raises(MistakesError, match="no condition 'alone'"):
        save_design(
            tmp_path, old, replace(old, settings=old.settings.model_copy(update={"factors": ()}))
        )
    assert files(tmp_path) == before


@given(st.sampled_from(["compare", "default"]), st.lists(TEXTS, min_size=2, max_size=2), st.data())
def test_any_series_of_edits_reads_back_as_it_was_made(tmp_path_factory, name, texts, data):
    folder = tmp_path_factory.mktemp("design")
    old = preset(folder, name)
    for text in texts:
        items = data.draw(st.permutations(old.questionnaire.items))[: data.draw(st.integers(0, 5))]
        items = [item for item in items if item.id != "a.b"]
        items.append(Item(id="a.b", kind="choice", text=text, options=(text, "other.")))
        pages = [Page(id="p.1", text=text, items=("a.b",))] * data.draw(st.booleans())
        changes = data.draw(st.sampled_from([{}, {"ratings.timeout_s": 3}, {"visit.tasks": ["x"]}]))
        level = Condition(name="slow", settings=changes, wording={"ratings.prompt": text})
        factors = [Factor(name="told", conditions=(level, Condition(name="alone")))]
        update = {"title": text, "languages": ("en", "es", "ar")}
        update["factors"] = tuple(factors * data.draw(st.booleans()))
        own = {"items.a.b.text": text, "labels.other.": text, "tasks.v1.2.goal": text}
        new = replace(
            old,
            settings=old.settings.model_copy(update=update),
            questionnaire=Questionnaire(items=items, pages=pages),
            wording={**old.wording, "attract.title": text},
            translations={"es": {**old.translations.get("es", {}), **own}, "ar": own},
        )
        save_design(folder, old, new)
        old = read_design(folder)
        assert old == new
