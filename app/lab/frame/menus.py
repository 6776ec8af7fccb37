"""The menu bar, and with it every shortcut."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from app.desktop import shortcuts
from app.lab.widgets.parts import add_entry
from app.lab.widgets.theme import Appearance

if TYPE_CHECKING:
    from app.lab.frame.window import LabWindow


def add_menus(window: "LabWindow") -> None:
    commands, bar = window.commands, window.menuBar()
    file = bar.addMenu("&File")
    add_entry(file, "&New study…", commands.new, "Ctrl+N")
    add_entry(file, "&Open study…", commands.open, "Ctrl+O")
    recent = file.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, window, recent))
    add_entry(file, "&Save", window.study_tab.save, "Ctrl+S")
    add_entry(file, "Show the study's &folder", commands.show_folder)
    file.addSeparator()
    add_entry(file, "Add &videos…", window.add_videos)
    add_entry(file, "&Import a table…", commands.import_table, "Ctrl+I")
    add_entry(file, "&List or undo imports…", commands.imports)
    add_entry(file, "Import the published &CHARM data…", commands.import_charm)
    add_entry(file, "&Merge another kiosk's answers…", commands.merge)
    file.addSeparator()
    exports = [
        add_entry(file, "&Export the data…", commands.export, "Ctrl+E"),
        add_entry(file, "Export for &publication…", partial(commands.export, publication=True)),
        add_entry(file, "&Write the report…", commands.report, "Ctrl+R"),
    ]
    window.export_menu.addActions(exports)
    file.addSeparator()
    _add_switch(
        file, "Put Atrium in the &desktop's menu", shortcuts.is_in_menu, commands.put_in_menu
    )
    add_entry(file, "&Quit", window.close, "Ctrl+Q")

    study = bar.addMenu("&Study")
    add_entry(study, "&Undo the last edit", window.undo, "Ctrl+Z")
    study.addSeparator()
    add_entry(study, "Start the kiosk, &locked", partial(window.start_kiosk, []), "F5")
    add_entry(
        study,
        "Start the kiosk in a &window",
        partial(window.start_kiosk, ["--windowed"]),
        "Shift+F5",
    )
    _add_switch(study, "Start the kiosk at log-&in", commands.starts_at_login, commands.autostart)
    add_entry(study, "&Preview, storing nothing", partial(window.start_kiosk, ["--preview"]), "F6")
    add_entry(study, "Start a &simulated crowd", window.start_crowd)
    study.addSeparator()
    texts = study.addMenu("&Edit as text")
    texts.aboutToShow.connect(partial(_list_files, window, texts))
    add_entry(study, "&Check", commands.check, "Ctrl+K")
    add_entry(study, "&Back up now", commands.back_up)
    add_entry(study, "&Restore a backup…", commands.restore)
    add_entry(study, "&Delete by code…", window.participants_tab.delete_by_code)

    view = bar.addMenu("&View")
    for i in range(window.tabs.count()):
        add_entry(
            view, window.tabs.tabText(i), partial(window.tabs.setCurrentIndex, i), f"Ctrl+{i + 1}"
        )
    add_entry(view, "&Find a participant", window.find_participant, "Ctrl+F")
    view.addSeparator()
    group = QActionGroup(view)
    names = ("As the &system", "&Light", "&Dark")
    for name, appearance in zip(names, Appearance, strict=True):
        action = group.addAction(add_entry(view, name, partial(window.set_appearance, appearance)))
        action.setCheckable(True)
        action.setChecked(appearance is window.appearance)

    manual = bar.addMenu("&Help")
    add_entry(manual, "The &manual", partial(window.show_manual, "window.md"), "F1")
    add_entry(manual, "&Building a study", partial(window.show_manual, "building.md"))
    add_entry(manual, "&Running a study", partial(window.show_manual, "study.md"))


def _add_switch(
    menu: QMenu, text: str, is_on: Callable[[], bool], switch: Callable[[bool], object]
) -> None:
    """An entry with a tick, which is read afresh each time: the command line can change it too."""
    entry = menu.addAction(text)
    entry.setCheckable(True)
    entry.triggered.connect(lambda: switch(entry.isChecked()))
    menu.aboutToShow.connect(lambda: entry.setChecked(is_on()))


def _list_files(window: "LabWindow", menu: QMenu) -> None:
    menu.clear()
    for name in (file.path.name for file in window.study_tab.draft.files):
        add_entry(menu, name, partial(window.study_tab.edit_file, name))


def _list_recent(window: "LabWindow", menu: QMenu) -> None:
    menu.clear()
    for folder in filter(Path.is_dir, window.recent_studies()):
        add_entry(menu, str(folder).replace("&", "&&"), partial(window.open_study, folder))
