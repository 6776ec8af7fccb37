import sqlite3
from contextlib import closing

import pytest

from study.errors import StudyError
from study.records import Event, Source, TrialStatus, Visit
from study.store import StoreError
from study.trials.ratings import Rating


def test_adding_a_record_again_changes_nothing(study):
    visit = Visit(source=Source.KIOSK)
    with study.open_store() as store:
        assert (store.add(visit), store.add(visit)) == (1, 0)
        assert store.visits() == [visit]


def test_many_records_are_stored_in_order_and_only_the_new_are_counted(study):
    visits = [Visit(source=Source.KIOSK, seed=seed) for seed in range(250)]
    with study.open_store() as store:
        assert store.add(visits[0], *visits[:120]) == 120
        assert store.add_all(visits) == 130
        assert store.visits() == visits


def test_records_are_stored_all_or_none(study):
    with study.open_store() as store:
        with pytest.raises(StoreError):
            store.add(Visit(source=Source.KIOSK), Event(kind="x", visit="nobody"))
        assert store.visits() == []


def test_a_timeout_cannot_be_stored_as_a_zero(study, add_visit):
    visit = add_visit(study)
    window = {"visit": visit.id, "position": 9, "clip": "a", "window": 0, "start": 0, "stop": 30}
    with study.open_store() as store, pytest.raises(StoreError):
        store.add(Rating(**window, status=TrialStatus.TIMED_OUT, value=0))


@pytest.mark.parametrize(
    ("first", "second"), [(Source.KIOSK, Source.SIMULATED), (Source.SIMULATED, Source.IMPORTED)]
)
def test_real_and_simulated_people_never_mix(study, first, second):
    with study.open_store() as store:
        store.add(Visit(source=first))
        with pytest.raises(StudyError, match="simulated"):
            store.add(Visit(source=second))
        assert len(store.visits()) == 1


def test_a_snapshot_does_not_see_later_answers(study, add_visit):
    with study.open_store() as store, store.transaction(write=False):
        assert store.visits() == []
        add_visit(study)
        assert store.visits() == []


def test_a_newer_format_is_refused_untouched(study):
    with closing(sqlite3.connect(study.store_file)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = {path: path.read_bytes() for path in study.folder.glob("answers*")}
    with pytest.raises(StudyError, match="newer Atrium"):
        study.open_store()
    assert {path: path.read_bytes() for path in study.folder.glob("answers*")} == before


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_file_says_how_to_restore_it(study, content):
    study.store_file.write_bytes(content)
    with pytest.raises(StoreError, match=r"answers\.sqlite.*atrium restore"):
        study.open_store()


def test_a_study_on_a_read_only_disk_is_read_and_left_alone(study, add_visit, monkeypatch):
    visit = add_visit(study)
    # Permissions do not bind root.
    monkeypatch.setattr("study.store.database.is_writable", lambda _: False)
    with study.open_store() as store:
        assert store.visits() == [visit]
        assert list(study.folder.glob("answers*")) == [study.store_file]
        with pytest.raises(StoreError, match="readonly"):
            store.add(Event(kind="x"))
