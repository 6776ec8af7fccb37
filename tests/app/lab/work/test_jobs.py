import pytest

from app.analysis.findings import Axis, Figure, Mark, Series
from app.lab.work import importing, jobs
from study.errors import StudyError
from study.folder import Study
from study.store.backups import list_backups


def visits(study):
    with study.open_store() as store:
        return len(store.visits())


def test_a_merge_is_undone_by_restoring_a_backup(study, add_visit, tmp_path):
    other = Study.create(tmp_path / "other")
    add_visit(other)
    jobs.back_up(study.folder)
    importing.merge_in(study.folder, other.folder, None, None)
    assert visits(study) == 1
    jobs.restore(study.folder, list_backups(study)[0])
    assert visits(study) == 0


def test_a_check_that_finds_a_problem_is_a_failure(study):
    assert "No problems" in jobs.check(study.folder)
    study.clips()[0].video.write_bytes(b"not a video")
    with pytest.raises(StudyError, match=r"video\.mp4"):
        jobs.check(study.folder)


def test_a_label_that_looks_like_a_formula_stays_text_in_a_figures_csv(tmp_path):
    figure = Figure("k", "t", "r", Axis("x"), Axis("y"), [Series("=1+1", Mark.LINE, [1], [-2])])
    jobs.save_finding(figure, tmp_path / "figure.csv", simulated=False)
    assert (tmp_path / "figure.csv").read_text("utf-8-sig") == "series,x,y\n'=1+1,1.0,-2.0\n"


def test_a_figures_csv_replaces_its_earlier_self_and_no_other_table(tmp_path):
    figure = Figure("k", "t", "r", Axis("−x, =1"), Axis("=y"), [Series("a", Mark.LINE, [1], [2])])
    for _ in range(2):
        jobs.save_finding(figure, tmp_path / "figure.csv", simulated=False)
    (answers := tmp_path / "answers.csv").write_text("participant,value\nP1,2\n")
    with pytest.raises(StudyError, match="not replaced"):
        jobs.save_finding(figure, answers, simulated=False)
    assert answers.read_text() == "participant,value\nP1,2\n"
