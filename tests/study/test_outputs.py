import pytest

from study.errors import StudyError
from study.outputs import require_safe_output


def test_no_output_goes_to_a_studys_own_files_whether_they_exist_or_not(study):
    for own in ("answers.sqlite", "ANSWERS.sqlite-wal", "study.toml", "backups/a.npz", "clips/a/b"):
        with pytest.raises(StudyError, match="part of the study"):
            require_safe_output(study.folder / own)
    with pytest.raises(StudyError, match="part of the study"):
        require_safe_output(study.folder / "logs" / ".." / "wording.toml")
    require_safe_output(study.folder / "report.html")
    require_safe_output(study.folder.parent / "clips" / "model.npz")


def test_an_output_replaces_only_a_file_of_its_kind(tmp_path):
    (file := tmp_path / "report.html").write_text("<!DOCTYPE html>")
    require_safe_output(file)
    file.write_text("left,right,outcome\n")
    with pytest.raises(StudyError, match="holds something else"):
        require_safe_output(file)
