import json
import subprocess
import sys

import pytest


def atrium(*arguments):
    command = [sys.executable, "-m", "app", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_a_study_is_made_filled_merged_and_checked(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for folder in (first, second):
        assert atrium("new", folder, "--preset", "quick").returncode == 0
    assert atrium("simulate", second, "--participants", 3).returncode == 0
    assert "Added 3 participants" in atrium("merge", first, second).stdout
    checked = json.loads(atrium("check", first, "--json").stdout)
    assert (checked["participants"], checked["comparisons"]) == (3, 3 * (1 + 4))
    assert checked["problems"] == []
    assert {"task", "agent", "steps"} <= checked["clips"][0].keys()


def test_a_problem_makes_check_fail(study):
    study.settings_file.write_text("[ratings]\ntimeout = 3")
    result = atrium("check", study.folder, "--json")
    assert result.returncode == 1
    assert "Did you mean timeout_s?" in json.loads(result.stdout)["problems"][0]


@pytest.mark.parametrize("command", ["check", "backup", "new"])
def test_an_error_is_one_line_that_names_the_file(tmp_path, command):
    (path := tmp_path / "notes.txt").touch()
    result = atrium(command, path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert str(path) in result.stderr


def test_listing_the_commands_imports_nothing_heavy():
    heavy = "{'numpy', 'pandas', 'pydantic', 'torch', 'PySide6'}"
    code = f"import sys, app.cli.main; sys.exit(' '.join({heavy} & set(sys.modules)) or None)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_name_with_an_accent_is_printed_whatever_the_locale(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text("participant,value\nZoë,1\n", encoding="utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    printed = atrium("import", "ratings", tmp_path / "t.csv", tmp_path / "study", "--dry-run")
    assert "Zoë" in printed.stdout
