import json
import shutil

import pandas as pd
from typer.testing import CliRunner

from app.cli.main import root
from app.simulation import simulate
from study.tables.importing.kinds import TABLE_KINDS


def atrium(*arguments):
    result = CliRunner().invoke(root, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_every_kind_of_table_has_an_import_command():
    for kind in TABLE_KINDS:
        assert "--dry-run" in atrium("import", kind, "--help")


def test_exported_tables_have_their_promised_names_and_give_the_same_fit(study, tmp_path):
    list(simulate(study, 4))
    assert "SIMULATED" in atrium("export", study.folder, tmp_path / "out")
    files = {}
    for name in ("participants", "ratings", "comparisons", "questionnaire", "events", "clips"):
        (files[name],) = (tmp_path / "out").rglob(f"*{name}*")
    assert {"participant", "value", "delay_s", "timed_out"} <= set(pd.read_csv(files["ratings"]))
    atrium("import", "comparisons", files["comparisons"], tmp_path / "copy")
    original, *others = (
        json.loads(atrium("fit", "mobt", source, "--objectives", 2, "--json"))["weights"]
        for source in (study.folder, tmp_path / "copy", files["comparisons"])
    )
    assert others == [original, original]


def test_a_dry_run_prints_the_rows_as_text_and_makes_no_study(tmp_path):
    (tmp_path / "t.csv").write_text("who,value\n[red]P1,Satisfied\n")
    arguments = (tmp_path / "t.csv", tmp_path / "study", "--participant-column", "Who")
    printed = atrium("import", "ratings", *arguments, "--dry-run")
    assert "[red]P1" in printed
    assert "Would add 1 rating" in printed
    assert not (tmp_path / "study").exists()


def test_the_report_command_writes_one_file(study, tmp_path, qapp):
    atrium("report", study.folder, tmp_path / "new" / "report.html")
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["report.html"]


def test_imports_are_replaced_listed_undone_and_merged_by_their_options(study, tmp_path):
    copy, file = shutil.copytree(study.folder, tmp_path / "copy"), tmp_path / "t.csv"
    for value, into, *flags in (
        (1, study.folder),
        (2, study.folder, "--replace"),
        (2, study.folder, "--append"),
        (0, copy),
    ):
        file.write_text(f"participant,value\nP1,{value}\n")
        atrium("import", "ratings", file, into, *flags)
    listed = json.loads(atrium("imports", study.folder, "--undo", 3, "--json"))
    assert [(each["number"], each["file"]) for each in listed["imports"]] == [(2, "t.csv")]
    assert "Added 1 participant" in atrium("merge", study.folder, copy, "--different-people")
