from app.lab.work.watching import look
from study.clips.clip import Clip
from study.store.erasure import UNFINISHED
from study.store.locks import kiosk_lock
from tests.inputs.films import write_clip


def test_a_look_gives_news_of_answers_and_none_of_other_writes(study, add_visit):
    assert look(study.folder).visits == ()
    with study.open_store() as store:
        store.set_note("anything", 1)
    assert look(study.folder) is None
    visit = add_visit(study)
    assert [row.id for row in look(study.folder).visits] == [visit.id]


def test_the_store_is_not_held_open_while_a_restore_may_have_to_move_it(study):
    log = study.folder / "answers.sqlite-wal"  # It is there for as long as a connection is.
    look(study.folder)
    assert log.exists()
    study.backups_folder.mkdir()
    (study.backups_folder / UNFINISHED).touch()
    look(study.folder)
    assert not log.exists()


def test_a_damaged_clip_is_named_and_the_others_are_kept(study):
    first, *others = study.clips()
    first.video.unlink()
    snapshot = look(study.folder)
    assert list(snapshot.clips) == others and first.name in snapshot.clip_problems[0]


def test_an_imported_rollout_gains_the_video_replayed_from_it(study):
    with study.open_store() as store:
        store.add_clip(Clip("theirs", "nut_assembly", "well", 20, id="imported"))
    assert look(study.folder).replays == ()
    replay = write_clip(study.clips_folder / "theirs", steps=20)
    assert look(study.folder).replays == (("imported", replay),)


def test_a_visit_whose_kiosk_has_died_is_no_longer_in_progress(study, add_visit):
    with kiosk_lock(study):
        add_visit(study, status="in_progress")
        assert look(study.folder).visits[0].status == "in_progress"
    assert look(study.folder).visits[0].status == "interrupted"
