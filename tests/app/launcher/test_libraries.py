import sys

import pytest

from app.launcher import libraries

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs libraries")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    needs = {"libc6": "libc.so.6", "libabsent0": "libabsent.so.0", "fonts-any": None}
    monkeypatch.setattr(libraries, "_NEEDS", {"kiosk": needs})
    return tmp_path


def test_without_apt_the_missing_files_are_named(programs, capsys):
    assert not libraries.provide_libraries(frozenset({"kiosk"}), may_install=True)
    assert capsys.readouterr().err.startswith("This system lacks libabsent.so.0.\n")


def test_a_later_start_gives_apts_command_and_does_not_run_it(programs, capsys):
    for name in ("apt-get", "dpkg-query"):
        (programs / name).write_text('#!/bin/sh\n: >"$0.ran"\n')
        (programs / name).chmod(0o755)
    assert not libraries.provide_libraries(frozenset({"kiosk"}), may_install=False)
    assert "sudo apt-get install libabsent0 fonts-any\n" in capsys.readouterr().err
    assert not (programs / "apt-get.ran").exists()
