import shutil

import pytest

from study.clips.clip import read_clips
from study.errors import StudyError
from study.folder import BUNDLED_CLIPS, Study
from tests.platforms import ON_WINDOWS


def test_a_new_study_has_its_own_copy_of_every_bundled_clip(study):
    assert [clip.id for clip in study.clips()] == [clip.id for clip in read_clips(BUNDLED_CLIPS)]
    assert study.clips()


def test_a_folder_that_holds_something_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(StudyError, match="already exists"):
        Study.create(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_failed_import_leaves_no_study_behind(tmp_path):
    with pytest.raises(ZeroDivisionError), Study.open_or_create(tmp_path / "s"):
        _ = 1 / 0
    assert not list(tmp_path.iterdir())


def test_copying_the_folder_moves_the_study(study, add_visit, tmp_path):
    visit = add_visit(study)
    moved = Study.open(
        shutil.copytree(study.folder, tmp_path / f"a #1 100%{'' if ON_WINDOWS else '?'}é")
    )
    shutil.rmtree(study.folder)
    with moved.open_store() as store:
        assert [stored.id for stored in store.visits()] == [visit.id]


def test_an_edited_clip_is_a_new_clip_and_the_old_one_stays_known(study):
    clip = study.clips()[0]
    with study.open_store() as store:
        store.add_clip(clip)
    clip.video.write_bytes(clip.video.read_bytes() + b"\0")
    assert study.clips()[0].id != clip.id
    assert study.all_clips()[clip.id].video is None


def test_a_mistake_in_a_clips_description_names_the_file_and_key(study):
    description = study.clips()[0].folder / "clip.toml"
    description.write_text(description.read_text().replace("agent =", "agnet ="))
    with pytest.raises(StudyError, match=r"clip\.toml: .*agnet"):
        study.clips()
