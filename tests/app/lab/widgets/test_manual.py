import tomllib
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QWidget

from app.lab.widgets.manual import ManualWindow
from assets import ASSETS

ROOT = Path(__file__).parents[4]


def test_every_page_opens_a_link_turns_to_its_page_and_a_search_narrows_the_list(qapp):
    parent = QWidget()
    manual = ManualWindow(parent)
    for page in (ROOT / "docs").glob("*.md"):
        manual.follow(QUrl(page.name))
        title = page.read_text(encoding="utf-8").splitlines()[0].removeprefix("# ")
        assert manual.text.toPlainText().startswith(title.replace("`", ""))
        assert "\\|" not in manual.text.toPlainText()
    manual.search.setText("okabe")
    shown = [row for row in range(manual.contents.count()) if not manual.contents.isRowHidden(row)]
    assert 0 < len(shown) < manual.contents.count() / 2
    manual.contents.setCurrentRow(shown[-1])
    manual.contents.setCurrentRow(shown[0])
    assert manual.text.textCursor().selectedText() == "Okabe"


def test_the_wheel_carries_the_manual_where_the_window_looks_for_it():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]
    assert ROOT / build["build"]["targets"]["wheel"]["force-include"]["docs"] == ASSETS / "manual"
