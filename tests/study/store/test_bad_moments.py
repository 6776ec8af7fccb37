"""Damage, kills, a full disk and a busy store lose nothing, and leave nothing behind."""

import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from study.check import check
from study.drafts import draft_folder, sweep_drafts
from study.folder import Study
from study.frames import read_frames
from study.records import DeletionReason, Event, deletion_digest
from study.store import DamageError, Store, StoreError, backups
from study.store.backups import back_up, restore
from study.store.erasure import delete, delete_by_code, scrub
from study.store.merge import merge
from tests.study.store.test_erasure import files_holding


def break_header(path):
    path.write_bytes(bytes(100) + path.read_bytes()[100:])


def test_a_damaged_file_goes_only_with_somebody_who_is_in_it(study, add_visit):
    delete(study, add_visit(study).id)
    first = back_up(study)
    only_there = add_visit(study)
    break_header(study.store_file)
    damaged = restore(study).replaced
    kept = damaged.read_bytes()
    restore(study, first)
    assert not str(delete(study, add_visit(study).id))
    assert damaged.read_bytes() == kept
    assert damaged.name in str(delete_by_code(study, only_there.code))
    assert files_holding(study, only_there.id, only_there.code) == []


def test_a_damaged_file_goes_with_an_imported_visit_whose_id_has_another_form(study, add_visit):
    visit = add_visit(study, id="Participant 17", source="imported")
    back_up(study)
    break_header(study.store_file)
    damaged = restore(study).replaced
    assert delete(study, visit.id).removed == (damaged,)


def test_two_damaged_files_set_aside_within_a_second_are_both_kept(study):
    back_up(study)
    for rubble in (b"first", b"second"):
        study.store_file.write_bytes(rubble * 999)
        restore(study)
    assert len(list(study.backups_folder.glob("damaged-*.sqlite"))) == 2


def test_a_restore_that_dies_as_it_goes_live_brings_nobody_back(
    study, add_visit, tmp_path, monkeypatch
):
    gone = add_visit(study)
    outside = shutil.copy(back_up(study), tmp_path / "usb.sqlite")
    delete(study, gone.id)
    monkeypatch.setattr(backups, "erase_traces", lambda *_, **__: sys.exit())
    with pytest.raises(SystemExit):
        restore(study, outside)
    assert files_holding(study, gone.id) == []


def test_the_draft_of_a_killed_restore_is_found_and_erased(study, add_visit, tmp_path, monkeypatch):
    gone = add_visit(study)
    outside = shutil.copy(back_up(study), tmp_path / "usb.sqlite")
    delete(study, gone.id)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Store, "apply_deletions", lambda *_: sys.exit())
        patch.setattr(backups, "remove_whole", lambda _: None)
        restore(study, outside)
    assert files_holding(study, gone.id)
    scrub(study)
    assert files_holding(study, gone.id) == []


def test_a_log_whose_store_was_removed_is_erased_too(study, add_visit):
    log = Path(f"{study.store_file}-wal")
    with study.open_store():
        gone = add_visit(study)
        back_up(study)
        orphan = log.read_bytes()
    study.store_file.unlink()
    log.write_bytes(orphan)
    restore(study)
    delete(study, gone.id)
    assert files_holding(study, gone.id, gone.code) == []


def test_a_killed_draft_is_swept_by_an_erasure_and_one_in_use_is_not(study, add_visit):
    killed = (
        "import os, pathlib, sys; from study.drafts import draft_folder\n"
        "with draft_folder(pathlib.Path(sys.argv[1])) as d: (d / 'jane').touch(); os._exit(0)"
    )
    parent = study.folder.parent
    for place in (parent, study.clips_folder):
        subprocess.run([sys.executable, "-c", killed, place], check=True)
    assert len(list(parent.rglob("jane"))) == 2
    delete(study, add_visit(study).id)
    assert list(parent.rglob("jane")) == []
    with draft_folder(parent) as draft:
        sweep_drafts(parent)
        assert draft.is_dir()


def test_what_was_derived_from_the_answers_goes_with_anybody(study, add_visit):
    study.derived_folder.mkdir()
    (study.derived_folder / "reward.npz").touch()
    delete(study, add_visit(study).id)
    assert not study.derived_folder.exists()


@pytest.mark.parametrize(
    ("cell", "bit"), [(b"foyer", 0x80), (b"completed", 0x01), (b"timeout_s", 0x01)]
)
def test_a_flipped_bit_in_text_is_found_and_never_backed_up(study, add_visit, cell, bit):
    add_visit(study, kiosk="foyer")
    with study.open_store() as store:
        store.rewrite()
    content = bytearray(study.store_file.read_bytes())
    content[content.index(cell)] ^= bit
    study.store_file.write_bytes(content)
    with study.read_store() as store:
        assert len(store.damage()) == 1
    with pytest.raises(DamageError):
        back_up(study)
    assert study.backup_files() == []


def test_a_withdrawal_from_a_busy_store_is_never_used_and_is_finished_later(
    study, add_visit, tmp_path
):
    stays, leaves = add_visit(study), add_visit(study, responses={"Q1": 1}, condition="paused")
    with study.open_store() as other, other.transaction(), Store(study.store_file) as kiosk:
        kiosk.request_withdrawal(leaves.id)
    with read_frames(study) as frames:
        assert {*frames.participants["participant"], *frames.ratings["participant"]} == {stays.id}
        assert frames.responses.empty
    merge(whole := Study.create(tmp_path / "whole"), [study])
    assert files_holding(whole, leaves.id) == []
    scrub(study)
    assert files_holding(study, leaves.id) == []
    with study.read_store() as store:
        deletion = store.deletions()[deletion_digest(leaves.id)]
        assert (deletion.reason, deletion.condition) == (DeletionReason.WITHDRAWN, "paused")
        assert not store.pending_withdrawals()


def test_no_commit_can_start_while_another_connection_is_about_to_checkpoint(study):
    """That is the race in which SQLite before 3.51.3 can lose commits."""
    outcomes = []

    def commit_meanwhile(statement):
        if "wal_checkpoint" in statement:
            try:
                outcomes.append(writer.add(Event(kind="crash")))
            except StoreError:
                outcomes.append("kept waiting")

    with study.open_store() as store, Store(study.store_file, timeout_s=0) as writer:
        store.connection.set_trace_callback(commit_meanwhile)
        store.rewrite()
        assert outcomes == ["kept waiting"]
        assert writer.add(Event(kind="crash")) == 1


def test_a_full_disk_is_named(study):
    with study.open_store() as store:
        store.query("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="the disk is full"):
            store.add(Event(kind="crash", detail="x" * 100_000))


def test_sqlite_is_given_only_its_path_by_position_as_python_3_15_requires(study, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, /, **named: connect(path, **named))
    backup = back_up(study)
    assert restore(study).backup == backup


def test_a_folder_with_only_a_file_managers_litter_is_empty(tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / ".DS_Store").touch()
    assert Study.create(tmp_path / "new", "quick").settings_file.exists()


def test_check_names_a_compared_clip_that_has_no_features(study):
    for folder in sorted(study.clips_folder.iterdir())[4:]:
        shutil.rmtree(folder)
    bare = study.clips()[0]
    (bare.folder / "steps.npz").unlink()
    assert any(f"No table of features for {bare.name}," in p for p in check(study).problems)
