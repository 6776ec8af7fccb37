"""Visits of designs that a researcher wrote."""

from collections import Counter
from itertools import groupby

import pytest

from study.design.questions import Reply
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.protocol import Button
from study.protocol.outline import PreviewStart, outline
from study.protocol.screens import (
    Attract,
    Debriefing,
    Ending,
    Entry,
    Language,
    Pair,
    Question,
    Rollout,
    StillThere,
    TextPage,
    Thanks,
)
from study.store.erasure import scrub
from study.store.merge import merge
from tests.inputs.designs import AGREE, write_every_kind, write_questionnaire
from tests.visits import PAIRS_ONLY, RATINGS_ONLY, asking, opened, press, walk

ONE_RATING = RATINGS_ONLY | {"ratings.rollouts": 1, "ratings.whole_clips": True}
ASKING = ONE_RATING | {"visit.questionnaire": True}
MISLEADING = ONE_RATING | {"debriefing.text": "It was a film.", "debriefing.misleading": True}


@pytest.fixture
def museum(tmp_path):
    study = Study.create(tmp_path / "museum", "compare")
    with opened(study) as protocol:
        protocol.study = study
        yield protocol


def frame(study, name, *columns):
    with read_frames(study) as frames:
        rows = getattr(frames, name)[list(columns)].astype(object)
    return [tuple(row) for row in rows.where(rows.notna(), None).to_numpy()]


def factor(name, **conditions):
    levels = [{"name": level, "settings": changes} for level, changes in conditions.items()]
    return {"name": name, "conditions": levels}


def test_the_museum_study_runs_as_it_is_described(museum):
    press(museum, Language("es"))
    screens = walk(museum, Debriefing)
    shown = [type(s).__name__ for s in screens if type(s).__name__ != "Instructions"]
    assert " ".join(kind for kind, _ in groupby(shown)) == (
        "Consent RepeatQuestion Question TextPage Rollout Question Rollout Question Pair Question "
        "Debriefing"
    )
    [(language, told, order)] = frame(
        museum.study, "participants", "language", "factor_told", "agent_order"
    )
    (story,) = (screen for screen in screens if isinstance(screen, TextPage))
    assert (language, "actúan solos" in story.title) == ("es", told == "alone")
    first, second = order.split(", ")
    prompts = [screen.prompt for screen in screens if isinstance(screen, Rollout) and screen.prompt]
    assert [prompt.clip.agent for prompt in prompts] == [first] * 4 + [second] * 4
    pairs = [screen.videos for screen in screens if isinstance(screen, Pair)]
    assert all(left.clip.agent != right.clip.agent for left, right in pairs)
    videos = [*prompts, *(side for pair in pairs for side in pair)]
    assert all((video.start, video.stop) == (0, video.clip.steps) for video in videos)
    about = frame(museum.study, "responses", "item", "asked", "agent")
    assert [row[1:] for row in about if row[0] == "impression_1"] == [
        ("after_agent", first),
        ("after_agent", second),
    ]


def test_crossed_conditions_and_agent_orders_are_balanced_across_restarts(start, study):
    factors = [
        factor("told", alone={}, steered={}),
        factor(
            "task",
            nut={"visit.tasks": ["nut_assembly"]},
            coffee={"visit.tasks": ["coffee_preparation"]},
        ),
    ]
    changes = {"factors": factors, "ratings.conditions": ["paused", "unpaused"]}
    changes |= {"ratings.rollouts": 2, "ratings.by_agent": True, "visit.agents": ["well", "medium"]}
    for _ in range(4):
        protocol = start(ONE_RATING | changes)
        for _ in range(4):
            walk(protocol, Thanks)
            walk(protocol, Attract)
    arms = frame(
        study, "participants", "factor_told", "factor_task", "factor_pausing", "agent_order"
    )
    assert len(set(arms)) == 16
    shown = {
        (condition.split(" / ")[1], task)
        for condition, task in frame(study, "ratings", "condition", "task")
    }
    assert shown == {("nut", "nut_assembly"), ("coffee", "coffee_preparation")}


def test_every_kind_of_answer_is_stored_and_only_ordered_ones_are_scored(start, study):
    write_every_kind(study)
    walk(start(ASKING), Thanks)
    assert frame(study, "responses", "kind", "answer", "score")[:7] == [
        ("scale", "Strongly disagree", 1),
        ("ends", "1", 1),
        ("choice", "Pet 0", None),
        ("slider", "0", 0),
        ("choices", "Pet 0", None),
        ("number", "18", 18),
        ("text", "Ask Ada Lovelace", None),
    ]


def test_a_required_number_waits_for_one_in_range_or_for_prefer_not_to_say(start, study):
    age = {"kind": "number", "text": "Age?", "minimum": 18, "required": True}
    write_questionnaire(study, [age | {"id": "age", "prefer_not_to_say": True}])
    protocol = start(ASKING)
    walk(protocol, Question)
    press(protocol, Entry(0, Reply(4)))
    assert not any(protocol.press(choice) for choice in (Button.SKIP, Button.NEXT))
    assert frame(study, "responses", "item") == []
    press(protocol, Entry(0, Reply(declined=True)))
    assert frame(study, "responses", "answer", "score") == [("Prefer not to say", None)]


def test_an_item_asked_after_each_clip_knows_its_clip_and_is_no_background(start, study):
    items = [{"id": name, "text": "?", "options": AGREE} for name in ("mood", "liking")]
    pages = [
        {"id": "first", "items": ["mood"]},
        {"id": "each", "when": "after_clip", "items": ["mood", "liking"]},
    ]
    write_questionnaire(study, items, pages)
    protocol = start(ASKING | {"ratings.rollouts": 2})
    walk(protocol, Question)
    press(protocol, 5)
    walk(protocol, Thanks)
    rated = frame(study, "ratings", "clip", "agent")
    assert frame(study, "responses", "clip", "agent") == [
        (None, None),
        *rated[:1] * 2,
        *rated[1:] * 2,
    ]
    with read_frames(study) as frames:
        assert frames.questionnaire().to_dict("list") == {"mood": [5]}


def test_a_translation_or_a_new_rule_makes_no_new_version_of_an_item(start, study):
    item = {"id": "mood", "text": "Well?", "options": AGREE}
    write_questionnaire(study, [item])
    walk(start(ASKING), Thanks)
    write_questionnaire(study, [item | {"required": True}])
    (study.folder / "wording.fr.toml").write_text('items.mood.text = "Alors ?"')
    protocol = start({"languages": ["en", "fr"]})
    press(protocol, Language("fr"))
    walk(protocol, Thanks)
    assert frame(study, "responses", "item") == [("mood",)] * 2


@pytest.mark.parametrize(
    ("check", "if_wrong", "status", "left_out"),
    [
        ("attention", "flag", "completed", None),
        ("attention", "exclude", "completed", "failed_attention"),
        ("eligibility", "end", "screened_out", "ineligible"),
    ],
)
def test_a_failed_check_does_what_was_set(start, study, check, if_wrong, status, left_out):
    rule = {"check": check, "right": ["Agree"], "if_wrong": if_wrong}
    write_questionnaire(study, [{"id": "test", "text": "?", "options": AGREE, **rule}])
    protocol = start(ASKING)
    for answer in (4, 1):
        walk(protocol, Question)
        press(protocol, answer)
        walk(protocol, Thanks)
    assert (protocol.screen.ending == Ending.ENDED) == (if_wrong == "end")
    assert frame(study, "participants", "status", "failed_checks", "left_out") == [
        ("completed", None, None),
        (status, "test", left_out),
    ]


def test_whoever_never_reached_the_debriefing_of_a_misleading_study_is_left_out(start, study):
    protocol = start(MISLEADING | {"ratings.rollouts": 2})
    for leaving in ((), (Button.STOP, Button.KEEP)):
        walk(protocol, asking)
        for choice in (2, *leaving):
            press(protocol, choice)
        protocol.wait(299)
        assert isinstance(protocol.screen, Debriefing) == bool(leaving)
    protocol.wait(2)
    assert protocol.screen == StillThere()
    protocol.wait(15)
    assert frame(study, "participants", "status", "left_out") == [
        ("abandoned", "not_debriefed"),
        ("stopped", None),
    ]
    assert frame(study, "ratings", "left_out") == [("not_debriefed",), (None,)]


@pytest.mark.parametrize("stopping", [False, True])
def test_a_withdrawal_keeps_its_condition_and_nothing_else(museum, stopping):
    walk(museum, Pair if stopping else Debriefing)
    [(condition,)] = museum.rows("SELECT condition FROM visits")
    for choice in (Button.STOP, Button.DELETE) if stopping else (Button.DELETE,):
        press(museum, choice)
    assert museum.screen == (Debriefing(deleted=True) if stopping else Thanks(Ending.DELETED))
    assert [(d.reason, d.condition) for d in museum.store.deletions().values()] == [
        ("withdrawn", condition)
    ]
    assert museum.rows("SELECT 1 FROM visits UNION SELECT 1 FROM responses") == []


def test_a_merge_brings_a_later_debriefing_and_counts_a_withdrawal_once(museum, tmp_path):
    office = Study.create(tmp_path / "office", "compare")
    walk(museum, Debriefing)
    press(museum, Button.DELETE)
    for reached, left_out in ((Pair, "not_debriefed"), (Debriefing, None)):
        walk(museum, reached)
        assert "differs" not in str(merge(office, [museum.study]))
        assert frame(office, "participants", "left_out") == [(left_out,)]
    with office.read_store() as store:
        assert [deletion.reason for deletion in store.deletions().values()] == ["withdrawn"]


def test_stop_and_delete_holds_while_the_store_is_busy(start, study):
    protocol = start(MISLEADING | {"ratings.rollouts": 2})
    walk(protocol, asking)
    for choice in (2, Button.STOP):
        press(protocol, choice)
    protocol.rows("PRAGMA busy_timeout = 1")
    with study.open_store() as other, other.transaction():
        press(protocol, Button.DELETE)
    assert protocol.screen == Debriefing(deleted=True)
    assert frame(study, "ratings", "value") == []
    scrub(study)
    assert protocol.rows("SELECT * FROM visits") == []
    assert protocol.rows("SELECT reason, condition FROM deletions") == [("withdrawn", "paused")]


@pytest.mark.parametrize("changes", [ONE_RATING, MISLEADING])
def test_a_second_tap_after_the_last_prompt_dismisses_nothing(start, changes):
    protocol = start(changes)
    walk(protocol, asking)
    press(protocol, 1)
    last = protocol.screen
    protocol.wait(1)
    assert not any(map(protocol.press, (Button.NEXT, Button.DELETE)))
    assert (protocol.screen, bool(protocol.code)) == (last, True)


@pytest.mark.parametrize("where", [Rollout, Question])
def test_a_chattering_key_answers_nothing(start, study, where):
    protocol = start(RATINGS_ONLY | {"visit.questionnaire": where is Question})
    walk(protocol, where)
    for _ in range(300):
        protocol.press(1)
        protocol.wait(0.012)
    assert protocol.rows("SELECT value FROM ratings UNION SELECT value FROM responses") == []


@pytest.mark.parametrize("stored_as_short", [False, True])
def test_a_window_longer_than_the_clip_is_a_rating_of_the_whole_clip(start, study, stored_as_short):
    protocol = start(RATINGS_ONLY | {"ratings.window_steps": 1000})
    walk(protocol, Thanks)
    if stored_as_short:
        protocol.rows("UPDATE ratings SET full_window = 0")
    with read_frames(study) as frames:
        assert fitted(frames.ratings)["stop"].tolist() == [300, 300]


def test_lengths_can_be_set_in_seconds(start):
    rollout = walk(start(RATINGS_ONLY | {"ratings.window_s": 2.5}), asking)[-1]
    pair = walk(start(PAIRS_ONLY | {"comparisons.count": 1, "comparisons.segment_s": 3}), asking)[
        -1
    ]
    assert (rollout.prompt.seconds, pair.left.seconds) == (2.5, 3)


def test_a_preview_starts_at_any_step_of_the_outline(museum):
    setup = museum.setup
    steps = outline(setup.design, setup.clips, "steered", "es")
    firsts = Counter()
    for step in steps:
        with opened(museum.study, start=PreviewStart(step.id, "steered", "es")) as preview:
            firsts[type(preview.screen).__name__] += 1
            if step.page:
                assert [item.id for item in getattr(preview.screen, "items", ())] == [
                    *step.page.items
                ]
    once = "Attract", "Consent", "RepeatQuestion", "TextPage", "Debriefing", "Thanks"
    assert firsts == {"Question": 6, "Instructions": 2, **dict.fromkeys(once, 1)}
    assert PreviewStart("page:told_steered").checked(setup).condition == "steered"
    with pytest.raises(StudyError, match=r"no step 'page:told_steered'.*page:told_alone"):
        PreviewStart("page:told_steered", "alone").checked(setup)
