import shutil

import pytest

from app.kiosk.supervision import new_clips
from app.kiosk.supervision.new_clips import ClipWatcher, prepare
from study.protocol import Setup
from study.protocol.screens import Attract, Pair
from study.records import Event
from tests.inputs.films import write_clip
from tests.visits import PAIRS_ONLY, opened, tiny_study, walk
from tests.xserver import eventually


@pytest.fixture
def study(tmp_path):
    return tiny_study(tmp_path / "study")


def tasks_shown(screens):
    return {screen.left.clip.task for screen in screens if isinstance(screen, Pair)}


def test_new_clips_wait_for_the_visit_to_end_and_are_shown_in_the_next(study):
    with opened(study, PAIRS_ONLY) as protocol:
        walk(protocol, Pair)
        for name in "ab":
            write_clip(study.clips_folder / name, task="pour", agent=name, steps=300)
        protocol.offer(Setup.read(study))
        assert "pour" not in tasks_shown(walk(protocol, Attract))
        protocol.tick()
        assert "pour" in tasks_shown(walk(protocol, Pair) + walk(protocol, Attract))


def test_a_damaged_clip_is_refused_until_it_goes_and_the_design_stays(study, monkeypatch, capsys):
    def refusals():
        with study.read_store() as store:
            return store.count(Event, kind="new_clips_refused")

    monkeypatch.setattr(new_clips, "_POLL_S", 0.02)
    watcher = ClipWatcher(study, "hall", first := prepare(study, preview=False))
    try:
        study.change_settings({"comparisons.count": 3})
        for name in "bad", "good":
            write_clip(draft := study.folder.parent / name, task="pour", agent=name, steps=300)
            if name == "bad":
                (draft / "video.mp4").write_bytes(b"no video")
            draft.rename(study.clips_folder / name)
        eventually(refusals)
        assert watcher.setup is first
        shutil.rmtree(study.clips_folder / "bad")
        eventually(lambda: watcher.setup is not first)
    finally:
        watcher.close()
    assert "good" in {clip.name for clip in watcher.setup.clips}
    assert watcher.setup.settings.comparisons.count == 15
    assert "keeps its old clips" in capsys.readouterr().err
