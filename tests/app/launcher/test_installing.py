"""The launcher as a user runs it, with the real venv and pip. Each install takes seconds."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from app.launcher.checkout import Checkout

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="`run` is for Linux and macOS")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: path.read_bytes() for path in files}


def test_an_install_grows_as_commands_need_and_survives_a_failed_upgrade(clone):
    checkout = Checkout(clone.root)
    checkout.python.parent.mkdir(parents=True)
    checkout.python.write_text("left by an install that went wrong")
    study = 'a "b" & $c %PATH% é'
    together = [clone.start("kiosk", study) for _ in range(2)]
    outputs, said = zip(*(process.communicate() for process in together), strict=True)
    expected = {"arguments": ["kiosk", study], "torch": False}
    assert list(map(json.loads, filter(None, outputs))) == [expected] * 2, said
    assert "".join(said).count("About to install") == 1
    assert "being made afresh" in "".join(said)

    assert json.loads(clone.run().stdout) == {"arguments": [], "torch": True}
    # As the window trains: its own Python gives the command.
    code = "import app.launcher.checkout as c; print(*c.atrium_command())"
    printed = subprocess.check_output([checkout.python, "-I", "-X", "utf8", "-c", code])
    assert printed.strip().endswith(b"launcher")
    again = clone.run("check", "fail", PIP_FIND_LINKS="nowhere")
    assert (again.returncode, again.stderr) == (3, "")

    before = contents(checkout.venv)
    clone.offer_stack(2)
    failed = clone.run("train")  # The stack is upgraded, and then nothing offers `baselines`.
    assert "Successfully installed stack-2" in failed.stderr
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "Error: pip could not install" in failed.stderr
    assert contents(checkout.venv) == before
    assert not checkout.snapshot.exists()


def test_a_first_install_that_fails_leaves_no_venv(clone):
    shutil.rmtree(clone.wheels)
    failed = clone.run("kiosk", "s")
    assert failed.returncode == 1
    assert "Nothing was changed" in failed.stderr
    assert [path.name for path in clone.root.glob(".venv*")] == [".venv.lock"]


def test_an_unknown_part_is_named_before_anything_is_installed(clone):
    failed = clone.run("install", "simulator")
    assert failed.returncode == 1
    assert "not 'simulator'" in failed.stderr
    assert not list(clone.root.glob(".venv*"))


@pytest.fixture
def bare_path(tmp_path):
    """A PATH whose only Python is a `python3` that says it is 3.9."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "dirname").symlink_to(shutil.which("dirname"))
    for name in ("python", "python3", *(f"python3.{minor}" for minor in range(11, 15))):
        (folder / name).write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.9.6\n')
        (folder / name).chmod(0o755)
    return folder


@needs_sh
def test_with_only_an_old_python_it_says_so_and_makes_nothing(clone, bare_path):
    failed = clone.run(PATH=str(bare_path), ATRIUM_PYTHON="")
    assert failed.returncode == 1
    assert "needs Python 3.11 to 3.14" in failed.stderr
    assert "python3 is Python 3.9.6" in failed.stderr
    assert not list(clone.root.glob(".venv*"))


@needs_sh
def test_a_newer_python_is_found_beside_an_old_python3(clone, bare_path):
    (bare_path / "python3.13").unlink()
    (bare_path / "python3.13").symlink_to(os.path.realpath(sys.executable))
    reached = clone.run("install", "nothing", PATH=str(bare_path), ATRIUM_PYTHON="")
    assert "`install` takes any of" in reached.stderr


@pytest.mark.parametrize(("minor", "will_do"), [(10, False), (11, True), (14, True), (15, False)])
def test_only_pythons_with_wheels_will_do(clone, minor, will_do):
    code = (
        f"import runpy, sys, sysconfig; sysconfig.get_config_vars(); "
        f"sys.version_info = (3, {minor}, 0); runpy.run_path(sys.argv[1], run_name='__main__')"
    )
    script = clone.root / "app" / "launcher" / "suitable.py"
    result = subprocess.run([sys.executable, "-S", "-c", code, script], capture_output=True)
    assert (result.returncode, result.stderr) == (0 if will_do else 1, b"")
