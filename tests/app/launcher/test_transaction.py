import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from app.launcher.checkout import Checkout
from app.launcher.transaction import locked, undone_on_failure

BEFORE = {"kept.py": "same", "old/gone.py": "removed", "upgraded.py": "one"}


@pytest.fixture
def checkout(tmp_path):
    made = Checkout(tmp_path)
    for name, text in BEFORE.items():
        (made.venv / name).parent.mkdir(parents=True, exist_ok=True)
        (made.venv / name).write_text(text)
    return made


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def change(venv):
    (venv / "old" / "gone.py").unlink()
    (venv / "old").rmdir()
    (venv / "old").write_text("now a file")
    (venv / "upgraded.py").unlink()
    (venv / "upgraded.py").write_text("three")
    (venv / "half").mkdir()
    (venv / "half" / "written.py").touch()


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_an_interrupted_change_is_undone_beside_a_file_in_use(
    checkout, monkeypatch, has_hard_links
):
    def refuse(*_):
        raise OSError("not supported")

    if not has_hard_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    with (checkout.venv / "kept.py").open() as in_use:
        with pytest.raises(KeyboardInterrupt), undone_on_failure(checkout):
            change(checkout.venv)
            raise KeyboardInterrupt
        assert os.path.samestat(os.fstat(in_use.fileno()), (checkout.venv / "kept.py").stat())
    assert contents(checkout.venv) == BEFORE


def test_the_next_launcher_undoes_the_change_of_one_that_was_killed(checkout):
    never_finished = undone_on_failure(checkout)
    never_finished.__enter__()
    change(checkout.venv)
    with locked(checkout):
        assert contents(checkout.venv) == BEFORE
    assert not checkout.snapshot.exists()


def test_a_finished_change_stays(checkout):
    with undone_on_failure(checkout):
        change(checkout.venv)
    with locked(checkout):
        assert contents(checkout.venv)["upgraded.py"] == "three"


def test_a_child_that_outlives_its_launcher_keeps_the_lock(checkout):
    with locked(checkout) as lock:
        sleep = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
        child = subprocess.Popen(sleep, stdin=lock)
    entered = threading.Event()

    def wait():
        with locked(checkout):
            entered.set()

    threading.Thread(target=wait, daemon=True).start()
    early = entered.wait(0.5)
    child.kill()
    child.wait()
    assert (early, entered.wait(30)) == (False, True)
