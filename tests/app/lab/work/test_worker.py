import os
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from app.lab.work import analysing
from app.lab.work.messages import packed
from app.lab.work.worker import Worker, end_workers
from study.folder import Study
from tests.platforms import ON_WINDOWS

SLOW = """
import pathlib, time
from app.analysis.findings import Progress

def write(path):
    path.touch()
    try:
        yield Progress(0.5, "half")
        while True:
            time.sleep(0.01)
    finally:
        path.unlink()
"""


@pytest.fixture
def worker(qapp):
    worker = Worker(qapp, niceness=3)
    yield worker
    end_workers(qapp)
    worker.deleteLater()


@pytest.fixture
def outcome(worker, until):
    def of(call):
        got = []
        worker.run(call, returned=got.append, failed=got.append)
        until(lambda: got)
        return got[0]

    return of


@pytest.fixture
def slow_writer(tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text(SLOW)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return partial(analysing.once, "slow:write", tmp_path / "partial")


def test_calls_share_one_other_process_of_low_priority(outcome):
    assert os.getpid() != outcome(os.getpid) == outcome(os.getpid)
    lower = psutil.BELOW_NORMAL_PRIORITY_CLASS if ON_WINDOWS else min(os.nice(0) + 3, 19)
    assert psutil.Process(outcome(os.getpid)).nice() == lower
    assert outcome(partial(print, "noise", flush=True)) is None
    assert outcome(partial(bytes, 5_000_000)) == bytes(5_000_000)


def test_a_mistake_is_explained_and_a_fault_brings_its_traceback(outcome, tmp_path):
    mistake, fault = outcome(partial(Study.open, tmp_path)), outcome(partial(int, "x"))
    assert "not a study" in mistake.text and not mistake.details
    assert "ValueError" in fault.text and "Traceback" in fault.details


def test_a_crash_gives_a_message_and_the_next_call_works(outcome):
    assert "ended unexpectedly" in outcome(partial(os._exit, 9)).text
    assert outcome(partial(abs, -2)) == 2


def test_a_cancelled_call_tidies_up_and_is_not_heard_of_again(worker, slow_writer, until, tmp_path):
    heard = []
    worker.run(slow_writer, yielded=heard.append, returned=heard.append, failed=heard.append)
    until(lambda: heard)
    assert (tmp_path / "partial").exists()
    worker.stop()
    assert not worker.busy
    until(lambda: not (tmp_path / "partial").exists())
    assert [progress.text for progress in heard] == ["half"]


def test_a_worker_stuck_in_a_call_ends_once_its_window_has_gone():
    command = [sys.executable, "-m", "app.lab.work", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(packed(os.getpid) + packed(partial(time.sleep, 600)))
        process.stdin.flush()
        process.stdout.read(1)
        process.stdin.close()
        assert process.wait(180) != 0
