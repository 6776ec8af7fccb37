import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from study.system import processes, simulator

PATIENCE_S = 180


def python(code, **options):
    start = "import os, subprocess, sys, time; from study.system import processes\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", start + code], **pipes, **options)


def wait_until_ended(pid):
    until = time.monotonic() + PATIENCE_S
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < until, "it is still running"
            time.sleep(0.05)


def test_the_input_that_a_thread_waits_on_is_not_the_one_that_libraries_see():
    code = "taken = processes.take_standard_input(); print(os.read(0, 9), taken.read())"
    with python(code) as child:
        assert child.communicate(b"a\r\n\x1a")[0].strip() == rb"b'' b'a\r\n\x1a'"


def test_errors_reach_the_window_as_utf8_whatever_the_code_page(tmp_path):
    command = [sys.executable, "-m", "app", "check", tmp_path / "étude 研究"]
    run = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "étude 研究" in run.stderr.decode()


@pytest.mark.parametrize(
    ("before", "niceness", "after"),
    [
        ("normal", 0, "normal"),
        ("normal", 10, "below"),
        ("normal", 19, "idle"),
        ("idle", 10, "idle"),
    ],
)
def test_on_windows_a_niceness_lowers_the_priority_class(
    pretend, monkeypatch, before, niceness, after
):
    classes = [before]
    process = SimpleNamespace(nice=lambda *new: classes.extend(new) or classes[-1])
    stand_in = Mock(IDLE_PRIORITY_CLASS="idle", BELOW_NORMAL_PRIORITY_CLASS="below")
    stand_in.Process.return_value = process
    monkeypatch.setitem(sys.modules, "psutil", stand_in)
    pretend("win32")
    processes.lower_priority(niceness)
    assert classes[-1] == after


def test_on_windows_a_cancelled_worker_takes_its_children_with_it():
    code = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
print(child.pid, flush=True)
processes.sys = type("sys", (), {"platform": "win32"})
processes.end_process_group()"""
    with python(code) as worker:
        wait_until_ended(int(worker.stdout.readline()))


def test_a_pools_worker_ends_when_its_parent_is_killed():
    with python("time.sleep(600)") as parent:
        code = f"processes.become_background_worker({parent.pid}); print(flush=True); input()"
        with python(code) as worker:
            worker.stdout.readline()
            assert worker.poll() is None
            parent.kill()
            assert worker.wait(PATIENCE_S) == 1


def test_on_windows_a_closing_console_interrupts_and_is_kept_waiting(pretend):
    """Microsoft's HandlerRoutine: it runs in a new thread, and the process ends on its return."""
    ctypes = Mock(WINFUNCTYPE=lambda *_: lambda function: function)
    pretend("win32", ctypes=ctypes)
    before = {stop: signal.getsignal(stop) for stop in processes._STOPS}
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        processes.interrupt_on_first_stop()
        handler, _ = ctypes.windll.kernel32.SetConsoleCtrlHandler.call_args.args
        assert not handler(0), "Ctrl+C is left to Python"
        closing = threading.Thread(target=handler, args=(2,), daemon=True)
        with pytest.raises(KeyboardInterrupt):
            closing.start()
            for _ in range(100 * PATIENCE_S):
                time.sleep(0.01)
        closing.join(0.1)
        assert closing.is_alive()
    finally:
        for stop, old in before.items():
            signal.signal(stop, old)


def test_on_windows_the_kiosk_is_started_off_its_parents_console(pretend):
    pretend("win32", subprocess=SimpleNamespace(CREATE_NO_WINDOW=0x08000000))
    assert processes.detached() == processes.no_console() == {"creationflags": 0x08000000}


def test_on_windows_robosuite_loads_without_its_missing_library_or_egl(pretend, monkeypatch):
    def import_module(_):
        """What robosuite 1.4.1's macros.py and binding_utils.py do."""
        assert sys.modules["robosuite.macros_private"].MUJOCO_GPU_RENDERING is False
        ctypes.WinDLL(str(Path("site-packages", "robosuite", "utils", "mujoco.dll")))
        ctypes.WinDLL("kernel32")

    ctypes = SimpleNamespace(WinDLL=(load := Mock()))
    pretend("win32", ctypes=ctypes, importlib=SimpleNamespace(import_module=import_module))
    monkeypatch.setitem(sys.modules, "robosuite.macros_private", None)
    del sys.modules["robosuite.macros_private"]
    simulator.prepare_robosuite()
    load.assert_called_once_with("kernel32")
    assert ctypes.WinDLL is load
