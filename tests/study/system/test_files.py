import errno
import os
import shutil
import sys
from itertools import count
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from study.clips.editing import remove
from study.clips.playback import pictures
from study.clips.sound import open_sound
from study.clips.writing import folder_name
from study.design.tomlfiles import write_text
from study.drafts import draft_folder
from study.errors import StudyError
from study.folder import Study
from study.store.backups import back_up, restore
from study.store.database import require_local_disk
from study.store.erasure import delete
from study.system import files
from study.tables.export.staging import replacing
from tests.inputs.films import add_beeps, shade_of, write_clip


@pytest.fixture
def held_open(pretend, monkeypatch):
    """As on Windows, a path cannot be moved, replaced or removed, for so many tries."""

    def hold(held, tries):
        refusals = iter(range(tries))

        def guarded(change):
            def call(*paths, **options):
                if held in paths and next(refusals, None) is not None:
                    raise PermissionError(errno.EACCES, "Access is denied", str(paths[0]))
                return change(*paths, **options)

            return call

        clock = SimpleNamespace(monotonic=count(step=0.1).__next__, sleep=lambda _: None)
        monkeypatch.setattr(files, "time", clock)
        monkeypatch.setattr("study.store.database.is_writable", lambda _: True)
        monkeypatch.setattr(Path, "replace", guarded(Path.replace))
        monkeypatch.setattr(shutil, "rmtree", guarded(shutil.rmtree))
        pretend("win32")

    return hold


def test_a_file_that_is_being_read_is_replaced_once_it_is_closed(held_open, tmp_path):
    (path := tmp_path / "history.json").write_text("old")
    held_open(path, tries=5)
    write_text(path, "new")
    assert path.read_text() == "new"


def test_an_export_over_a_file_that_excel_holds_names_it_and_changes_nothing(held_open, tmp_path):
    names = ["a.csv", "b.xlsx"]
    for name in names:
        (tmp_path / name).write_text("old")
    held_open(tmp_path / "b.xlsx", tries=1000)
    refused = pytest.raises(PermissionError, match=r"open in another program.*b\.xlsx")
    with refused, replacing(tmp_path) as staged:
        for name in names:
            staged(Path(name)).write_text("new")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == dict.fromkeys(names, "old")


def test_removing_a_clip_waits_for_its_player_to_let_go(held_open, study):
    clip = study.clips()[0]
    held_open(clip.folder, tries=5)
    remove(study, clip.name)
    assert (study.removed_clips_folder / clip.name / "video.mp4").exists()


def test_an_erasure_waits_for_a_reader_of_derived_files(held_open, study, add_visit):
    visit = add_visit(study)
    study.derived_folder.mkdir()
    held_open(study.derived_folder, tries=5)
    delete(study, visit.id)
    assert not study.derived_folder.exists()


def test_on_windows_a_clip_that_is_playing_holds_no_file_open(pretend, tmp_path):
    clip = add_beeps(write_clip(tmp_path / "clip", steps=20))
    pretend("win32")
    frames, track = pictures(clip, 3), open_sound(clip)
    assert shade_of(next(frames)) == 3
    for path in clip.folder.iterdir():
        path.write_bytes(b"")
    shutil.rmtree(clip.folder)
    assert [*map(shade_of, frames)] == [*range(4, 20)]
    assert any(track.readframes(48_000))


def test_a_draft_is_in_no_private_folder_whose_access_list_it_would_keep(tmp_path):
    (plain := tmp_path / "plain").mkdir()
    with draft_folder(tmp_path) as draft:
        assert draft.parent.stat().st_mode == draft.stat().st_mode == plain.stat().st_mode


@pytest.mark.parametrize("name", ["aux", "NUL", "Com1", "lpt²", "con."])
def test_no_clip_folder_is_named_as_a_windows_device(name):
    assert folder_name(name) == f"{name.rstrip('.')}_clip"
    assert folder_name("auxiliary") == "auxiliary"


@pytest.mark.parametrize("refusal", [None, OSError(errno.ENOTSUP, "Not supported")])
def test_on_a_mac_a_saved_file_is_flushed_through_the_disks_cache(
    pretend, monkeypatch, tmp_path, refusal
):
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=Mock(side_effect=refusal))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(os, "fsync", Mock())
    pretend("darwin")
    write_text(tmp_path / "study.toml", "")
    assert fcntl.fcntl.call_args.args[1] == 51
    assert os.fsync.called == bool(refusal)


@pytest.mark.parametrize(
    ("handle", "error", "writable"), [(8, 0, True), (-1, 5, False), (-1, 19, False), (-1, 32, True)]
)
def test_on_windows_only_a_refusal_makes_a_folder_read_only(pretend, handle, error, writable):
    ctypes = Mock(get_last_error=lambda: error)
    ctypes.WinDLL().CreateFileW.return_value = handle
    pretend("win32", ctypes=ctypes)
    assert files.is_writable(Path()) == writable
    assert ctypes.WinDLL().CloseHandle.called == (handle != -1)


@pytest.mark.parametrize(
    ("resolved", "remote"),
    [
        (r"\\server\share\study", True),
        (r"\\?\UNC\server\share\study", True),
        (r"C:\study", False),
        (r"\\?\C:\study", False),
    ],
)
def test_on_windows_a_share_is_known_by_the_path_that_it_resolves_to(pretend, resolved, remote):
    pretend("win32")
    assert files.is_on_network(Mock(resolve=lambda: PureWindowsPath(resolved))) == remote


@pytest.mark.parametrize(("platform", "kind"), [("linux", "nfs4"), ("darwin", "smbfs")])
def test_a_study_on_a_share_is_refused_with_the_cause(
    pretend, monkeypatch, study, tmp_path, platform, kind
):
    share = tmp_path.resolve() / "share"
    copy = Study(shutil.copytree(study.folder, share / "study"))
    backup = Path(shutil.copy(back_up(study), share))
    mounts = {share.anchor: "apfs", str(share): kind, str(share / "disk"): "ext4"}
    disks = [SimpleNamespace(mountpoint=place, fstype=name) for place, name in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: disks if all else disks[:1])
    pretend(platform)
    require_local_disk.cache_clear()
    for use in (
        lambda: Study.open(copy.folder),
        lambda: Study.create(share / "new"),
        lambda: restore(study, backup),
        copy.open_store,
    ):
        with pytest.raises(StudyError, match="is on a network drive"):
            use()
    assert not (share / "new").exists()
    assert not files.is_on_network(share / "disk" / "study")
    assert not files.is_on_network(share.with_name("share2"))


def test_a_study_opens_under_a_name_that_means_something_in_a_uri(tmp_path):
    with Study.create(tmp_path / "50%25 #1 & étude 研究").open_store() as store:
        assert Path(store.query("PRAGMA database_list")[0][2]).samefile(store.path)


def test_on_windows_wildcards_are_expanded_as_a_shell_would(pretend, tmp_path):
    videos = [tmp_path / name for name in ("[a]1.mp4", "[a]2.mp4", "a3.mp4")]
    for video in videos:
        video.touch()
    pretend("win32")
    unmatched = tmp_path / "*.mov"
    given = [tmp_path / "[a]*.mp4", unmatched]
    assert files.with_wildcards_expanded(given) == [*videos[:2], unmatched]
