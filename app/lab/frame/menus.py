"""The menu bar, and with it every shortcut."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from app.lab.study_tab.tab import FILES
from app.lab.widgets.theme import Appearance

if TYPE_CHECKING:
    from app.lab.frame.window import LabWindow


def add_menus(window: "LabWindow") -> None:
    commands, bar = window.commands, window.menuBar()
    file = bar.addMenu("&File")
    _add(file, "&New study…", commands.new, "Ctrl+N")
    _add(file, "&Open study…", commands.open, "Ctrl+O")
    recent = file.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, window, recent))
    _add(file, "&Save", window.study_tab.save, "Ctrl+S")
    _add(file, "Show the study's &folder", commands.show_folder)
    file.addSeparator()
    _add(file, "Add &videos…", window.add_videos)
    _add(file, "&Import a table…", commands.import_table, "Ctrl+I")
    _add(file, "&List or undo imports…", commands.imports)
    _add(file, "Import the published &CHARM data…", commands.import_charm)
    _add(file, "&Merge another kiosk's answers…", commands.merge)
    file.addSeparator()
    exports = [
        _add(file, "&Export the data…", commands.export, "Ctrl+E"),
        _add(file, "Export for &publication…", partial(commands.export, publication=True)),
        _add(file, "&Write the report…", commands.report, "Ctrl+R"),
    ]
    window.export_menu.addActions(exports)
    file.addSeparator()
    _add(file, "&Quit", window.close, "Ctrl+Q")

    study = bar.addMenu("&Study")
    _add(study, "Start the kiosk, &locked", partial(window.start_kiosk, ""), "F5")
    _add(
        study, "Start the kiosk in a &window", partial(window.start_kiosk, "--windowed"), "Shift+F5"
    )
    _add(study, "&Preview, storing nothing", partial(window.start_kiosk, "--preview"), "F6")
    _add(study, "Start a &simulated crowd", window.start_crowd)
    study.addSeparator()
    texts = study.addMenu("&Edit as text")
    for name in FILES:
        _add(texts, name, partial(window.study_tab.edit_file, name))
    _add(study, "&Check", commands.check, "Ctrl+K")
    _add(study, "&Back up now", commands.back_up)
    _add(study, "&Restore a backup…", commands.restore)
    _add(study, "&Delete by code…", window.participants_tab.delete_by_code)

    view = bar.addMenu("&View")
    for i in range(window.tabs.count()):
        _add(view, window.tabs.tabText(i), partial(window.tabs.setCurrentIndex, i), f"Ctrl+{i + 1}")
    _add(view, "&Find a participant", window.find_participant, "Ctrl+F")
    view.addSeparator()
    group = QActionGroup(view)
    names = ("As the &system", "&Light", "&Dark")
    for name, appearance in zip(names, Appearance, strict=True):
        action = group.addAction(_add(view, name, partial(window.set_appearance, appearance)))
        action.setCheckable(True)
        action.setChecked(appearance is window.appearance)


def _add(menu: QMenu, text: str, action: Callable[[], object], shortcut: str = "") -> QAction:
    entry = menu.addAction(text)
    entry.setShortcut(shortcut)
    entry.triggered.connect(lambda: action())
    return entry


def _list_recent(window: "LabWindow", menu: QMenu) -> None:
    menu.clear()
    for folder in filter(Path.is_dir, window.recent_studies()):
        _add(menu, str(folder).replace("&", "&&"), partial(window.open_study, folder))
