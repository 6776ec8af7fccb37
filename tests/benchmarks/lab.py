"""Times the researcher window on studies of 50 and 5,000 visits: opening, stalls and memory.

Run as `python -m tests.benchmarks.lab [VISITS...]`. It draws on any display, and otherwise
offscreen. A stall is the longest gap between beats of a 2 ms timer; the GUI thread's own CPU time
in such a gap is shown too, since other programs cannot inflate that. The baseline for opening is
an empty pyqtgraph window. With `--crowd`, it times a first start's simulated crowd instead.
"""

import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

VISITS = (50, 5000)
QUESTIONS = 250
TABLE = "comparisons.csv"
OPEN_TARGET_S = 2.0
STALL_TARGET_MS = 100
# A large study's full fits take minutes, and what they draw first is what could stall the window.
PATIENCE_S = 20

_FIRST_PAINT = """
import os, time
from PySide6.QtWidgets import QApplication
def paint_and_leave(*_):
    QApplication.processEvents()
    for widget in QApplication.topLevelWidgets():
        widget.repaint()
    print(time.process_time(), flush=True)
    os._exit(0)
"""
_OURS = "QApplication.exec = paint_and_leave\nfrom app.cli.main import main\nmain()"
_BARE = "import pyqtgraph\npyqtgraph.plot()\npaint_and_leave()"


def opening_s(code, *arguments):
    """The best of three: wall and CPU time from starting Python to the first paint."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        command = [sys.executable, "-c", _FIRST_PAINT + code, *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            cpu_s = float(process.stdout.readline())
            runs.append((time.perf_counter() - started, cpu_s))
    return min(runs)


def timed_step(worst, name, actions, done=lambda: True):
    """Act ten times a second, wait until `done`, and add the longest stall to `worst`."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.PreciseTimer)
    actions, started = list(actions), time.perf_counter()
    last, acted, gaps = (started, time.thread_time()), 0.0, []

    def act():
        nonlocal acted
        try:
            actions.pop(0)()
        finally:
            acted = time.perf_counter()

    def beat():
        nonlocal last, acted
        now = (time.perf_counter(), time.thread_time())
        gaps.append((now[0] - last[0], now[1] - last[1]))
        last = now
        if now[0] - acted < 0.1:
            return
        if actions:
            acted = math.inf
            QTimer.singleShot(0, act)  # A timer never beats inside its own slot.
        elif done() or now[0] - started > PATIENCE_S:
            loop.quit()

    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    wall_ms, cpu_ms = (1000 * max(column) for column in zip(*gaps, strict=True))
    worst.append(wall_ms)
    took = f"{last[0] - started:5.1f} s" if done() else "running"
    print(f"  {name:<34}{took}   stall {wall_ms:4.0f} ms (CPU {cpu_ms:3.0f})", flush=True)


def each(action, values):
    return [lambda value=value: action(value) for value in values]


def print_worst(worst):
    unit = 2**20 if sys.platform == "darwin" else 2**10
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    print(
        f"  longest stall {max(worst):.0f} ms, {max(worst) / STALL_TARGET_MS:.2f}× the target of "
        f"{STALL_TARGET_MS} ms; peak memory of the window {memory:.0f} MiB"
    )


def tour(folder):
    """Use every tab as a person would, and print each step's time and longest stall."""
    from PySide6.QtCore import Qt

    from app.lab.frame.import_dialog import ImportDialog
    from app.lab.frame.launch import open_window
    from app.lab.frame.window import ANALYSIS, PARTICIPANTS, STUDY, TRAINING
    from app.lab.study_tab.tab import PAGES
    from app.lab.widgets.theme import Appearance
    from app.lab.work import crowds
    from study.folder import Study

    window = open_window(Study.open(folder))
    window.showNormal()
    people, analysis, context = window.participants_tab, window.analysis_tab, window.context
    step = partial(timed_step, worst := [])

    def scroll(pane):
        bar = pane.page.verticalScrollBar()
        return each(bar.setValue, [*range(0, bar.maximum(), 600), 0])

    window.repaint()
    step("read the study", [], lambda: context.open.loaded)
    step("turn the Study tab's pages", each(window.study_tab.show_page, PAGES))
    tab = window.study_tab
    step(
        "type a setting and save", [*each(partial(tab.draft.set_setting, "title"), "abc"), tab.save]
    )
    plan = tab.page("Plan")
    step("plan", each(tab.show_page, ["Plan"]), lambda: plan.page.cards and not plan.worker.busy)
    dialogs = []

    def preview():
        dialogs.append(ImportDialog(context, Path(folder).with_name(TABLE)))
        dialogs[0].show()

    step("preview an import", [preview], lambda: dialogs[0].summary.text() != "Reading…")
    dialogs[0].reject()
    step("Training", each(window.tabs.setCurrentIndex, [TRAINING]))
    step("the manual", each(window.show_manual, ["settings.md"]))
    step(
        "Participants",
        each(window.tabs.setCurrentIndex, [PARTICIPANTS]),
        lambda: people.everyone.up_to_date,
    )
    step("sort", each(lambda i: people.table.sortByColumn(i, Qt.AscendingOrder), range(8)))
    step("search", each(people.search.setText, ["a", "a1", ""]))
    step("open a visit", each(people.table.selectRow, [3]), lambda: people.visit.page.cards)
    step(
        "select every visit",
        [
            people.table.selectAll,
            lambda: people.table.sortByColumn(1, Qt.DescendingOrder),
            people.table.clearSelection,
        ],
    )
    step(
        "Results",
        each(window.tabs.setCurrentIndex, [ANALYSIS]),
        lambda: analysis.results.up_to_date,
    )
    analysis.show_pane(analysis.reward)
    step(
        "reward", each(window.tabs.setCurrentIndex, [ANALYSIS]), lambda: analysis.reward.up_to_date
    )
    step("scroll reward", scroll(analysis.reward))
    crowd = [lambda: context.start("Crowd", crowds.fill, 6), *[lambda: None] * 15]
    crowd += each(window.tabs.setCurrentIndex, [PARTICIPANTS])
    step("follow arriving visits", crowd, lambda: not context.notices.tasks)
    analysis.show_pane(analysis.charm)
    step(
        "CHARM's first figures",
        each(window.tabs.setCurrentIndex, [ANALYSIS]),
        lambda: len(analysis.charm.page.cards) > 8 and not analysis.charm.page.drawing,
    )
    step("scroll CHARM", scroll(analysis.charm))
    step("resize", each(lambda width: window.resize(width, 700), [1000, 1100, 1300]))
    step("cancel", [analysis.charm.toggle])
    step("dark, and light again", each(window.set_appearance, [Appearance.DARK, Appearance.LIGHT]))
    step("each tab again", each(window.tabs.setCurrentIndex, [STUDY, PARTICIPANTS, ANALYSIS]))
    step("open a study", [lambda: window.open_study(Path(folder))], lambda: context.open.loaded)
    window.close()
    print_worst(worst)


def kept_pages(folder):
    """Open each page of findings in a new window, once a report has fitted them all."""
    from app.lab.frame.launch import open_window
    from app.lab.frame.window import ANALYSIS, PARTICIPANTS
    from study.folder import Study

    window, worst = open_window(Study.open(folder)), []
    window.showNormal()
    step, analysis = partial(timed_step, worst), window.analysis_tab
    step("read the study", [], lambda: window.context.open.loaded)
    turn, everyone = window.tabs.setCurrentIndex, window.participants_tab.everyone
    step("Participants", each(turn, [PARTICIPANTS]), lambda: everyone.up_to_date)
    for name in ("results", "reward", "charm"):
        pane = getattr(analysis, name)
        actions = [*each(analysis.show_pane, [pane]), *each(turn, [ANALYSIS])]
        step(f"{name} (target 5 s)", actions, lambda pane=pane: pane.up_to_date)
    window.close()
    print_worst(worst)


def long_design(folder):
    """Edit a study of `QUESTIONS` questions."""
    from app.lab.frame.launch import open_window
    from app.lab.study_tab.tab import PAGES
    from study.folder import Study

    study = Study.create(folder, "compare")
    with study.questionnaire_file.open("a", encoding="utf-8") as file:
        for n in range(len(study.questionnaire().items), QUESTIONS):
            file.write(f'\n[[items]]\nid = "q{n}"\ntext = "I agree with statement {n}."\n')
            file.write(f'domain = "Scale {n // 10}"\noptions = ["No", "A little", "Yes"]\n')
    window, worst = open_window(study), []
    window.showNormal()
    step, tab = partial(timed_step, worst), window.study_tab
    step("read the study", [], lambda: window.context.open.loaded)
    step("turn the pages", each(tab.show_page, [*PAGES, "Visit"]))
    page = tab.page("Visit")
    step("add a question", each(page.add_question, ["scale"]))
    text = page.forms.item_form.rows["text"].editor.control
    step("type it", each(text.insertPlainText, "Is it?"))
    step("save", [tab.save, *[lambda: None] * 10], lambda: not tab.edited)
    step("move it, and undo that", [partial(page.shift, -1), tab.undo])
    step("move it and save", [partial(page.shift, -1), tab.save], lambda: not tab.edited)
    tab.draft.revert()
    window.close()
    print_worst(worst)


def crowd():
    from PySide6.QtCore import QEventLoop, QTimer

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_CONFIG_HOME"] = scratch
        started = time.perf_counter()
        from app.lab.frame.launch import open_window
        from app.lab.frame.window import CROWD
        from study.folder import default_study

        window = open_window(default_study())
        window.start_crowd()
        pane, study = window.analysis_tab.reward, window.context.open
        for name, done in (
            ("the first reward is drawn", lambda: pane.page.cards),
            ("half the crowd has answered", lambda: len(study.snapshot.visits) >= CROWD / 2),
            ("all is fitted", lambda: len(study.snapshot.visits) == CROWD and pane.up_to_date),
        ):
            while not done() and time.perf_counter() - started < 300:
                loop = QEventLoop()
                QTimer.singleShot(50, loop.quit)
                loop.exec()
            print(f"{time.perf_counter() - started:5.1f} s after the start, {name} (target 60 s)")
        window.close()


def main(sizes):
    from app.simulation import simulate
    from study.folder import Study
    from tests.benchmarks.exchange import grow, votes

    with tempfile.TemporaryDirectory() as scratch:
        bare_s, _ = opening_s(_BARE)
        for visits in sizes:
            os.environ["XDG_CONFIG_HOME"] = f"{scratch}/config-{visits}"
            study = Study.create(Path(scratch, str(visits)))
            for _ in simulate(study, min(visits, VISITS[0])):
                pass
            grow(study, visits // VISITS[0])
            wall_s, cpu_s = opening_s(_OURS, str(study.folder))
            print(
                f"{visits:,} visits: opens in {wall_s:.2f} s (CPU {cpu_s:.2f}; target "
                f"{OPEN_TARGET_S:.0f} s), {wall_s / bare_s:.2f}× an empty pyqtgraph window",
                flush=True,
            )
            votes(40 * visits).to_csv(Path(scratch, TABLE), index=False)
            in_new_process("--tour", study.folder)
            print("Again, after a report:", flush=True)
            report = ("report", study.folder, f"{scratch}/report.html")
            subprocess.run([sys.executable, "-m", "app", *report], check=True, capture_output=True)
            in_new_process("--kept", study.folder)
        print(f"A design of {QUESTIONS} questions:", flush=True)
        in_new_process("--design", Path(scratch, "design"))


def in_new_process(*arguments):
    subprocess.run([sys.executable, "-m", __spec__.name, *arguments], check=True)


if __name__ == "__main__":
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    match sys.argv[1:]:
        case ["--crowd"]:
            crowd()
        case ["--tour", folder]:
            tour(folder)
        case ["--kept", folder]:
            kept_pages(folder)
        case ["--design", folder]:
            long_design(folder)
        case sizes:
            main([int(visits) for visits in sizes] or VISITS)
