"""Runs a kiosk all day: checks the study, and brings the screens back if they crash or hang."""

import queue
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from app.kiosk.supervision.awake import desktop_kept_awake
from app.kiosk.supervision.child import ScreensProcess, dismiss, start_module
from app.kiosk.supervision.launch import Launch, Report
from app.kiosk.supervision.maintenance import Maintenance, log_event
from app.kiosk.supervision.new_clips import ClipWatcher, prepare
from study.errors import StudyError
from study.folder import Study
from study.pin import read_pin
from study.protocol import Setup
from study.protocol.outline import PreviewStart
from study.protocol.screens import OutOfOrder, Trouble
from study.store import Store
from study.store.locks import is_training, kiosk_lock
from study.system.files import remove_tree

HANG_S = 8
_START_S = 60
# A fault recurs if it ends this many short runs in a row, in none of which anybody answered.
_MOST_FAULTS = 3
_SHORT_RUN_S = 60.0
_SUGGEST_AGAIN_S = 300.0


@dataclass
class RunResult:
    """How one run of the screens went. `end` is None if it died without a word."""

    appeared: bool = False
    healthy: bool = False
    hung: bool = False
    end: Report | None = None
    detail: str = ""


class Supervisor:
    """The parent of the process that shows the screens, which it starts, watches and replaces."""

    def __init__(
        self, study: Study, kiosk: str, *, locked: bool, preview: PreviewStart | None
    ) -> None:
        self._study = study
        self._kiosk = kiosk
        self._locked = locked
        self._preview = preview
        self._maintenance: Maintenance | None = None
        self._suggester: subprocess.Popen[bytes] | None = None
        self._suggest_at = 0.0
        self._watcher: ClipWatcher | None = None
        self._sent: Setup | None = None

    def run(self, screens: ScreensProcess) -> None:
        """Returns when the researcher closes the kiosk. `screens` has been started already."""
        self._screens = screens
        with ExitStack() as stack:
            if self._preview:
                scratch = tempfile.mkdtemp(prefix="atrium-preview-")
                stack.callback(remove_tree, Path(scratch))
                store_file = Path(scratch) / self._study.store_file.name
                Store.create(store_file).close()
            else:
                self._study.open_store().close()  # A migration needs the lock itself.
                stack.enter_context(kiosk_lock(self._study))
                store_file = self._study.store_file
            launch = self._read(store_file)
            if not self._preview:
                self._maintenance = Maintenance(
                    self._study, self._kiosk, launch.setup.settings.kiosk
                )
                stack.callback(self._maintenance.close)
                stack.callback(self._close_visits_and_log, "kiosk_closed")
                self._close_visits_and_log("kiosk_started")
            if self._locked:
                stack.enter_context(desktop_kept_awake())
            stack.callback(self._dismiss_all)
            self._keep_alive(launch)

    def _read(self, store_file: Path) -> Launch:
        setup = prepare(self._study, preview=bool(self._preview))
        preview = self._preview and self._preview.checked(setup)
        pin = read_pin(self._study) if self._locked else None
        return Launch(self._study, setup, store_file, self._kiosk, self._locked, preview, pin)

    def _close_visits_and_log(self, event: str, detail: str = "") -> None:
        if not self._preview:
            with suppress(StudyError), self._study.open_store() as store:
                store.close_unfinished()
            log_event(self._study, self._kiosk, event, detail)

    def _dismiss_all(self) -> None:
        dismiss(self._screens.process, HANG_S)
        if self._suggester:
            dismiss(self._suggester, 1)
        if self._watcher:
            self._watcher.close()

    def _keep_alive(self, launch: Launch) -> None:
        faults, ever_appeared = 0, False
        while True:
            run = self._watch(launch)
            ever_appeared |= run.appeared
            if launch.notice or (
                run.end not in (Report.CLOSED, Report.CONFIGURED) and not ever_appeared
            ):
                cause = launch.notice.detail if launch.notice else run.detail
                raise StudyError(f"{self._study.folder}: the kiosk cannot run: {cause}")
            if run.end == Report.CLOSED:
                return
            self._screens = ScreensProcess()
            if run.end == Report.CONFIGURED:
                launch = self._read(launch.store_file)
                continue
            self._close_visits_and_log("hang" if run.hung else "crash", run.detail)
            faults = 1 if run.healthy else faults + 1
            if faults >= _MOST_FAULTS:
                trouble = Trouble.CANNOT_SAVE if run.end == Report.CANNOT_SAVE else Trouble.FAULT
                launch = replace(launch, notice=OutOfOrder(trouble, run.detail))
                print(f"The kiosk keeps failing, and has stopped: {run.detail}", file=sys.stderr)
                self._close_visits_and_log("gave_up", run.detail)

    def _watch(self, launch: Launch) -> RunResult:
        run, started, silent_s = RunResult(), time.monotonic(), 0
        self._sent = self._watcher.setup if self._watcher else launch.setup
        self._screens.send(replace(launch, setup=self._sent))
        # Silence is counted in waits, not read off a clock, so that a suspend is not a hang.
        while not run.hung:
            try:
                line = self._screens.lines.get(timeout=1)
            except queue.Empty:
                silent_s += 1
                run.hung = silent_s >= (HANG_S if run.appeared else _START_S)
                continue
            if line is None:
                break
            silent_s = 0
            self._take_report(line, run, launch)
        status = dismiss(self._screens.process, 0 if run.hung else 1)
        run.healthy |= time.monotonic() - started > _SHORT_RUN_S and run.appeared
        silent = "it stopped responding." if run.hung else f"it ended with status {status}."
        run.detail = run.detail or silent
        return run

    def _take_report(self, line: str, run: RunResult, launch: Launch) -> None:
        word, _, detail = line.partition(" ")
        if word in (Report.IDLE, Report.BUSY, Report.ANSWERED):
            run.appeared = True
            run.healthy |= word == Report.ANSWERED
            if self._maintenance and not launch.needs_first_start:
                self._maintenance.note(busy=word != Report.IDLE)
                self._offer_new_clips(launch)
                self._suggest(launch)
        elif word in tuple(Report):
            run.end, run.detail = Report(word), detail

    def _offer_new_clips(self, launch: Launch) -> None:
        """Only just after a sign of life, since screens that hang would block the sending."""
        self._watcher = self._watcher or ClipWatcher(self._study, self._kiosk, launch.setup)
        if (setup := self._watcher.setup) is not self._sent:
            self._sent = setup
            self._screens.send(setup)
            self._stop_suggesting()

    def _stop_suggesting(self) -> None:
        if self._suggester:
            dismiss(self._suggester, 0)
            self._suggester, self._suggest_at = None, 0.0

    def _suggest(self, launch: Launch) -> None:
        """Start the worker that suggests pairs. Without it, the pairs are simply random."""
        if is_training(self._study):  # The trainer fills the queue itself.
            self._stop_suggesting()
            return
        comparisons = launch.setup.settings.comparisons
        running = self._suggester is not None and self._suggester.poll() is None
        if (
            comparisons.active
            and comparisons.count
            and not running
            and time.monotonic() > self._suggest_at
        ):
            self._suggest_at = time.monotonic() + _SUGGEST_AGAIN_S
            folder = str(self._study.folder.absolute())
            self._suggester = start_module("app", "suggest", folder, stdout=subprocess.DEVNULL)
