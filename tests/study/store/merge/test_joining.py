import shutil

import pytest

from study.errors import StudyError
from study.folder import Study
from study.frames import read_frames
from study.records import Refusal, Response, Source, VisitStatus
from study.store.locks import kiosk_lock
from study.store.merge import merge


@pytest.fixture
def other(study, tmp_path):
    return Study(shutil.copytree(study.folder, tmp_path / "other"))


def test_merging_joins_the_answers_and_repeating_it_adds_nothing(study, other, add_visit):
    add_visit(study, values=(1,))
    add_visit(other, values=(2, -2))
    with other.open_store() as store:
        store.add(Refusal())
    first, second = merge(study, [other]), merge(study, [other, study])
    assert (first.participants, first.answers["ratings"], first.clashes) == (1, 2, [])
    assert (second.participants, second.answers["ratings"]) == (0, 0)
    with read_frames(study) as frames:
        assert frames.ratings["value"].tolist() == [1, 2, -2]
        assert frames.refusals == 1


def test_a_clash_of_settings_is_named(study, other, add_visit):
    other.change_settings({"ratings.timeout_s": 3.0})
    add_visit(other)
    assert f"ratings.timeout_s differs: 5.0 here, 3.0 in {other.folder}." in str(
        merge(study, [other])
    )


def test_a_visit_merged_midway_is_completed_by_the_next_merge(study, other, add_visit):
    visit = add_visit(other, status=VisitStatus.IN_PROGRESS)
    merge(study, [other])
    with other.open_store() as store:
        store.update_visit(visit.id, status=VisitStatus.COMPLETED)
    merge(other, [study])
    merge(study, [other])
    with study.open_store() as store:
        assert store.visits()[0].status == VisitStatus.COMPLETED


def test_a_merge_keeps_the_latest_exclusion(study, other, add_visit):
    visit = add_visit(other, excluded_reason="tired", exclusion_changed_at="2020-01-01T00:00+00:00")
    merge(study, [other])
    with study.open_store() as store:
        store.exclude(visit.id, None)
        merge(study, [other])
        assert store.visits()[0].excluded_reason is None


def test_one_refused_study_leaves_all_unmerged(study, other, add_visit, tmp_path):
    simulated = Study(shutil.copytree(study.folder, tmp_path / "simulated"))
    add_visit(other)
    add_visit(simulated, source=Source.SIMULATED)
    with pytest.raises(StudyError, match="simulated"):
        merge(study, [other, simulated])
    with study.open_store() as store:
        assert store.visits() == []


def test_an_answer_changed_after_a_merge_is_changed_by_the_next(study, other, add_visit):
    visit = add_visit(other, status=VisitStatus.IN_PROGRESS)
    with other.open_store() as store:
        store.add(Response(visit=visit.id, item="Q1", value=2, at="2030-01-01T09:00:00+01:00"))
        merge(study, [other])
        store.query("DELETE FROM responses")
        store.add(Response(visit=visit.id, item="Q1", value=5, at="2030-01-01T09:00:04+01:00"))
    merge(other, [study])
    merge(study, [other])
    with study.open_store() as store:
        assert store.query("SELECT value FROM responses") == [(5,)]


def test_a_merge_that_would_stall_a_running_kiosk_is_refused(study, other, add_visit, monkeypatch):
    monkeypatch.setattr("study.store.locks.MOST_ROWS_BESIDE_A_KIOSK", 2)
    add_visit(other, values=(1, 2))
    with kiosk_lock(study):
        assert merge(study, [other]).answers["ratings"] == 2
        add_visit(other)
        with pytest.raises(StudyError, match="Close the kiosk first"):
            merge(study, [other])


def test_long_texts_that_clash_are_shown_where_they_part(study, other, add_visit):
    opening = "We study how people judge what robots do, and keep your answers for "
    study.change_settings({"consent.text": opening + "a year."})
    other.change_settings({"consent.text": opening + "ever."})
    add_visit(other)
    (clash,) = (each for each in merge(study, [other]).clashes if "consent.text" in each)
    assert "for a year." in clash and "for ever." in clash
