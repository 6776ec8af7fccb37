import re
from pathlib import Path

import pytest

from app.api import Study
from study.design.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run_and_print_something(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Study.new("my-study").simulate(20)
    names = {"__name__": "__main__"}
    for number, example in enumerate(examples(page), 1):
        exec(compile(example, f"{page.name}, example {number}", "exec"), names)
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    sections = {name: keys for name, keys in Settings().model_dump().items() if name != "title"}
    keys = {f"{section}.{key}" for section, table in sections.items() for key in table}
    assert set(re.findall(r"^\| `(\w+\.\w+)`", page, re.M)) == keys
