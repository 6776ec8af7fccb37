import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import groupby

import pytest

from study.design.presets import preset_settings
from study.design.settings import Settings
from study.errors import StudyError
from study.frames import fitted, read_frames
from study.protocol import Button, Device, visit_length_s
from study.protocol.screens import (
    Attract,
    ConfirmStop,
    Consent,
    Ending,
    OutOfOrder,
    Pair,
    Question,
    RepeatQuestion,
    Rollout,
    StillThere,
    Thanks,
    Trouble,
)
from study.records import Source
from tests.platforms import ON_WINDOWS
from tests.visits import AGENTS, PAIRS_ONLY, RATINGS_ONLY, TASKS, asking, press, walk

PERSONAL = "visits", "responses", "ratings", "comparisons", "events"


def personal_rows(protocol):
    return sum(protocol.store.scalar(f"SELECT count(*) FROM {table}") for table in PERSONAL)


def test_a_visit_goes_from_the_attract_screen_round_to_the_attract_screen(start):
    protocol = start({"visit.block_order": "ratings_first"})
    screens = walk(protocol, Thanks)
    kinds = [kind for kind, _ in groupby(type(screen).__name__ for screen in screens)]
    assert " ".join(kinds) == (
        "Attract Consent RepeatQuestion Question Overview Instructions Rollout Instructions "
        "Rollout Overview Rollout Instructions Pair Instructions Pair Thanks"
    )
    protocol.wait(20)
    assert (protocol.screen, protocol.code) == (Attract(), None)
    assert protocol.rows("SELECT status, stage, planned_trials FROM visits") == [
        ("completed", "thanks", 2 * 10 + 15)
    ]
    assert protocol.rows("SELECT count(*) FROM responses") == [(28,)]


def test_a_visit_keeps_what_it_ran_with_and_each_answer_its_kiosk_and_device(start):
    protocol = start()
    walk(protocol, Thanks)
    (configuration,) = protocol.store.configurations().values()
    assert configuration["settings"]["ratings"]["window_steps"] == 30
    assert configuration["wording"]["comparisons.incomparable"] == "Better in different ways"
    assert None not in protocol.rows("SELECT seed, app_version, condition, code FROM visits")[0]
    for table in ("responses", "ratings", "comparisons"):
        assert protocol.rows(f"SELECT DISTINCT kiosk, device FROM {table}") == [("hall", "touch")]


def test_one_practice_trial_of_each_kind_is_marked_and_never_fitted(start, study):
    walk(start(), Thanks)
    with read_frames(study) as frames:
        for trials, counted in ((frames.ratings, 20), (frames.comparisons, 15)):
            assert list(trials["practice"]) == [True] + [False] * counted
            assert len(fitted(trials)) == counted


def test_a_repeat_visit_is_left_out_of_fits(start, study):
    protocol = start(RATINGS_ONLY | {"visit.ask_repeat": True})
    walk(protocol, RepeatQuestion)
    press(protocol, Button.YES)
    walk(protocol, Thanks)
    with read_frames(study) as frames:
        assert (len(frames.ratings), len(fitted(frames.ratings))) == (20, 0)


def test_the_charm_preset_shows_each_agent_once_on_each_task_in_turn(start):
    protocol = start(RATINGS_ONLY | {"ratings.rollouts": preset_settings("charm").ratings.rollouts})
    clips = dict.fromkeys(s.segment.clip for s in walk(protocol, Thanks) if isinstance(s, Rollout))
    assert Counter((c.task, c.agent) for c in clips) == {(t, a): 1 for t in TASKS for a in AGENTS}
    assert len(list(groupby(clip.task for clip in clips))) == 2


def test_progress_only_grows_and_starts_from_the_advertised_length(start):
    protocol = start()
    walk(protocol, RepeatQuestion)
    advertised_s = visit_length_s(protocol.setup.design, protocol.setup.clips)
    assert protocol.progress() == (0, pytest.approx(advertised_s, rel=0.06))
    shares = []
    walk(protocol, lambda _: not protocol.visit or shares.append(protocol.progress()[0]))
    assert shares == sorted(shares)
    assert shares[-1] > 0.95


def test_a_long_consent_text_lengthens_the_advertised_visit(start):
    setup = start().setup
    longer = Settings(consent={"text": setup.settings.consent.text + "word " * 500})
    added_s = visit_length_s(replace(setup.design, settings=longer), setup.clips) - visit_length_s(
        setup.design, setup.clips
    )
    assert 100 < added_s < 150  # People read 200 to 300 words a minute.


def test_nothing_is_stored_until_every_box_is_ticked_and_the_person_agrees(start):
    protocol = start()
    press(protocol, Button.NEXT)
    press(protocol, 0)
    assert not protocol.press(Button.NEXT)
    press(protocol, 1)
    assert personal_rows(protocol) == 0
    shown_code = protocol.code
    press(protocol, Button.NEXT)
    assert protocol.rows("SELECT code FROM visits") == [(shown_code,)]


def test_a_refusal_is_counted_and_nothing_else_is_kept(start):
    protocol = start()
    press(protocol, Button.NEXT)
    press(protocol, Button.DECLINE)
    assert (protocol.screen, protocol.code) == (Thanks(Ending.DECLINED), None)
    assert (protocol.store.scalar("SELECT count(*) FROM refusals"), personal_rows(protocol)) == (
        1,
        0,
    )


def test_reading_the_consent_text_slowly_is_not_idling(start):
    protocol = start()
    walk(protocol, Consent)
    for _ in range(3):
        protocol.wait(290)
        assert isinstance(protocol.screen, Consent)
        protocol.note_activity()
    protocol.wait(301 + 15)
    assert (protocol.screen, personal_rows(protocol)) == (Attract(), 0)


def test_going_back_replaces_an_answer_and_a_skip_has_no_value(start):
    protocol = start()
    walk(protocol, Question)
    for choice in (2, Button.BACK):
        press(protocol, choice)
    assert protocol.screen.replies[0].value == 2
    for choice in (5, Button.SKIP):
        press(protocol, choice)
    protocol.wait(1)
    assert not protocol.press(6)
    assert protocol.rows("SELECT item, value FROM responses ORDER BY 1") == [
        ("Q1", 5),
        ("Q2", None),
    ]


def test_an_idle_visit_is_asked_after_then_abandoned_with_its_answers_kept(start):
    protocol = start()
    walk(protocol, Question)
    press(protocol, 3)
    code = protocol.code
    protocol.wait(45.1)
    assert protocol.screen == StillThere()
    protocol.wait(15)
    assert protocol.screen == Attract()
    assert protocol.rows("SELECT status, stage FROM visits") == [("abandoned", "questionnaire")]
    assert protocol.rows("SELECT value FROM responses") == [(3,)]
    press(protocol, Button.NEXT)
    assert protocol.screen == Consent((False, False))
    assert protocol.code != code
    assert walk(protocol, Question)[-1].replies[0].skipped


@pytest.mark.parametrize(
    ("changes", "table"), [(RATINGS_ONLY, "ratings"), (PAIRS_ONLY, "comparisons")]
)
def test_a_run_of_timeouts_asks_still_there_and_yes_carries_on(start, changes, table):
    protocol = start(changes)
    walk(protocol, asking)
    while protocol.screen != StillThere():
        protocol.wait()
    assert protocol.rows(f"SELECT status FROM {table}") == [("timed_out",)] * 3
    assert not protocol.press(Button.NO), "a late press, meant for the prompt, ended the visit"
    press(protocol, Button.YES)
    walk(protocol, Thanks)
    planned = protocol.store.scalar("SELECT planned_trials FROM visits")
    assert protocol.rows(f"SELECT count(*), count(flag) FROM {table}") == [(planned, 0)]


def test_a_setting_deletes_abandoned_visits(start):
    protocol = start(RATINGS_ONLY | {"visit.delete_abandoned": True})
    walk(protocol, asking)
    press(protocol, 2)
    protocol.wait(600)
    assert (protocol.screen, personal_rows(protocol)) == (Attract(), 0)


@pytest.mark.parametrize("where", [RepeatQuestion, Question, Rollout, Pair, asking])
def test_a_person_can_stop_anywhere_and_have_everything_deleted(start, where):
    protocol = start()
    walk(protocol, where)
    assert protocol.press(Button.STOP)
    assert protocol.screen == ConfirmStop()
    press(protocol, Button.DELETE)
    assert (protocol.screen, personal_rows(protocol)) == (Thanks(Ending.DELETED), 0)


def test_a_person_can_stop_and_leave_their_answers(start):
    protocol = start(RATINGS_ONLY)
    walk(protocol, asking)
    for choice in (2, Button.STOP, Button.KEEP):
        press(protocol, choice)
    assert protocol.rows("SELECT status, code FROM visits") == [("stopped", protocol.code)]
    assert protocol.rows("SELECT value FROM ratings") == [(2,)]


def test_a_read_only_store_stops_the_kiosk_until_it_can_be_written_again(start):
    protocol = start(RATINGS_ONLY)
    walk(protocol, asking)
    code = protocol.code
    protocol.rows("PRAGMA query_only = ON")
    protocol.wait(1)
    assert not protocol.press(2, Device.TOUCH)
    assert (protocol.screen.trouble, protocol.code) == (Trouble.CANNOT_SAVE, code)
    protocol.wait(100)
    assert isinstance(protocol.screen, OutOfOrder)
    assert not protocol.press(Button.NEXT)
    protocol.rows("PRAGMA query_only = OFF")
    protocol.wait(30)
    assert protocol.screen == Attract()
    assert protocol.rows("SELECT status FROM visits") == [("interrupted",)]
    assert protocol.rows("SELECT * FROM ratings") == []


def test_on_a_full_disk_every_accepted_answer_is_stored_and_no_other(start):
    protocol = start(RATINGS_ONLY | {"ratings.window_steps": 1})
    walk(protocol, asking)
    protocol.rows(f"PRAGMA max_page_count = {protocol.store.scalar('PRAGMA page_count')}")
    accepted = 0
    while isinstance(protocol.screen, Rollout):
        protocol.wait(1)
        accepted += protocol.press(1)
    assert "full" in protocol.screen.detail
    assert protocol.rows("SELECT count(*) FROM ratings") == [(accepted,)]


def test_a_store_that_was_removed_is_not_written_to_as_if_it_were_there(start, study):
    protocol = start(RATINGS_ONLY)
    walk(protocol, asking)
    if ON_WINDOWS:
        with pytest.raises(PermissionError):
            study.store_file.unlink()
        protocol.store.path = study.folder / "gone"  # As when its drive is pulled out.
    else:
        study.store_file.unlink()
    protocol.wait(1)
    assert not protocol.press(2)
    assert "removed" in protocol.screen.detail


def test_real_people_are_refused_by_a_simulated_study(start):
    walk(start(source=Source.SIMULATED), Question)
    with pytest.raises(StudyError, match="simulated participants"):
        start()


def test_a_kind_of_trial_can_import_screens_and_stages_before_the_store_exists():
    code = "import sys, study.protocol.stages.stage; sys.exit('study.trials' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
