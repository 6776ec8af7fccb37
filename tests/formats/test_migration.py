"""A study of format 1 is read as it is, and migrated only by what writes to it."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from study.check import check
from study.errors import StudyError
from study.folder import Study
from study.frames import read_frames
from study.records import DeletionReason, deletion_digest
from study.store import Store, schema
from study.store.backups import restore
from study.store.erasure import delete_by_code
from study.store.locks import kiosk_lock
from study.store.merge import merge
from study.tables.export import export

HERE = Path(__file__).parent
VISIT, CODE = "r9ba5e0342c11b3a338d1", "DMP3-KANM"
CRASH = """
import os, sqlite3, sys
file = sqlite3.connect(sys.argv[1], isolation_level=None)
file.execute("UPDATE visits SET status = 'in_progress' WHERE code = 'DMP3-KANM'")
os._exit(0)
"""


@pytest.fixture
def old(tmp_path):
    return Study(shutil.copytree(HERE / "study_1", tmp_path / "old"))


@pytest.fixture
def crashed(old):
    """As a power cut leaves it: a visit in progress, in a log that nothing has emptied."""
    subprocess.run([sys.executable, "-c", CRASH, old.store_file], check=True)
    return old


def ask(path, sql):
    with closing(sqlite3.connect(path)) as file:
        return file.execute(sql).fetchall()


def version(path):
    return ask(path, "PRAGMA user_version")[0][0]


def contents(study):
    """SQLite's `-shm` is memory that its readers share, and holds no data."""
    files = (path for path in study.folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not path.name.endswith("-shm")}


def every_row(store):
    return {kind.table: store.rows(kind) for kind in schema.TABLES}


@pytest.mark.parametrize("which", ["old", "crashed"])
def test_checking_exporting_and_merging_from_it_change_no_byte(which, request, study, tmp_path):
    old = request.getfixturevalue(which)
    before = contents(old)
    assert check(old).problems == []
    export(old, tmp_path / "logs")
    merge(study, [old])
    with read_frames(old) as frames:
        assert frames.participants["status"][1] == {"old": "completed"}.get(which, "interrupted")
    assert contents(old) == before
    assert check(study).answers == check(old).answers


def test_a_read_only_copy_with_a_log_and_no_index_of_it_is_read_whole(crashed, monkeypatch):
    Path(f"{crashed.store_file}-shm").unlink()
    before = contents(crashed)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with crashed.read_store() as store:
        assert store.visits()[1].status == "in_progress"
        assert not Path(f"{crashed.store_file}-shm").exists()
    assert contents(crashed) == before


def test_migrating_backs_up_and_keeps_every_cell_in_the_schema_of_a_new_study(old, study):
    with old.read_store() as store:
        as_read = every_row(store)
    with old.open_store() as store:
        assert every_row(store) == as_read
        assert store.damage() == []
    (backup,) = old.backup_files()
    assert (version(backup), version(old.store_file)) == (1, 2)
    for (table,) in ask(backup, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        names = ", ".join(name for _, name, *_ in ask(backup, f"PRAGMA table_info({table})"))
        every = f"SELECT {names} FROM {table} NOT INDEXED"
        assert ask(old.store_file, every) == ask(backup, every)
    layout = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert ask(old.store_file, layout) == ask(study.store_file, layout)


def test_a_migration_that_fails_halfway_leaves_format_1_whole(old, monkeypatch):
    before = old.store_file.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(StudyError):
        patch.setattr(schema, "index_sql", lambda kind: ["fail"] * (kind.table == "ratings"))
        old.open_store()
    assert old.store_file.read_bytes() == before


def test_nothing_migrates_under_a_running_kiosk(old):
    with kiosk_lock(old), pytest.raises(StudyError, match="kiosk of an older Atrium"):
        old.open_store()
    assert (version(old.store_file), old.backup_files()) == (1, [])


def test_a_backup_of_format_1_is_erased_from_and_stays_in_its_format(old):
    delete_by_code(old, CODE)
    assert not any(
        VISIT.encode() in held or CODE.encode() in held for held in contents(old).values()
    )
    with Store(old.backup_files()[0], read_only=True) as backup:
        assert (backup.format, len(backup.visits())) == (1, 3)
        assert backup.deletions()[deletion_digest(VISIT)].reason == DeletionReason.OTHER


def test_a_backup_of_format_1_is_restored_without_whoever_withdrew_since(old, tmp_path):
    backup = shutil.copy(HERE / "backup_1.sqlite", tmp_path / "usb.sqlite")
    delete_by_code(old, CODE)
    restore(old, backup)
    with old.read_store() as store:
        assert (store.format, len(store.visits())) == (2, 3)
        assert store.deletions()[deletion_digest(VISIT)].reason == DeletionReason.WITHDRAWN
    assert backup.read_bytes() == (HERE / "backup_1.sqlite").read_bytes()


@pytest.mark.parametrize("table", ["participants", "ratings", "comparisons", "questionnaire"])
def test_it_exports_the_cells_that_the_first_release_did(old, tmp_path, table):
    export(old, tmp_path / "logs")
    file = Path("data", f"description-{table}_data.csv")
    then, now = (pd.read_csv(folder / file) for folder in (HERE / "export_1", tmp_path / "logs"))
    pd.testing.assert_frame_equal(now[then.columns], then)
