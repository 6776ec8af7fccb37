import math

import pytest

from app.analysis.visits import Carelessness, visit_findings, visit_rows, who_is_left_out
from study.clips.clip import Segment
from study.folder import Study
from study.frames import read_frames
from study.records import Response, VisitStatus


def rows(study):
    with study.open_store() as store:
        return visit_rows(store)


def test_progress_counts_timeouts_as_done_but_not_as_ratings(study, add_visit):
    add_visit(study, [1, None, 2], status=VisitStatus.ABANDONED, planned_trials=12)
    (row,) = rows(study)
    assert (row.progress, row.answers["ratings"], row.timeouts) == (0.25, 2, 1)


@pytest.mark.parametrize(
    ("values", "flagged"),
    [([2] * 10, True), ([2] * 9, False), ([2] * 9 + [None] * 5, False), ([2] * 20 + [1], False)],
)
def test_one_button_is_flagged_from_ten_answers(study, add_visit, values, flagged):
    add_visit(study, values)
    assert (Carelessness.ONE_BUTTON in rows(study)[0].flags) == flagged


@pytest.mark.parametrize(("fast", "flagged"), [(3, False), (4, True)])
def test_too_fast_means_most_answers(study, add_visit, fast, flagged):
    add_visit(study, [0, 1] * 3)
    with study.open_store() as store:
        store.query("UPDATE ratings SET delay_s = iif(position < ?, 0.1, 0.9)", [fast])
    assert (Carelessness.TOO_FAST in rows(study)[0].flags) == flagged


def test_a_missed_prompt_is_never_drawn_as_a_rating(study, add_visit):
    visit = add_visit(study, [-2, None, 0])
    with study.open_store() as store:
        (figure,) = visit_findings(store, visit.id)
    _, answered, missed = figure.series
    names = [None if math.isnan(y) else figure.y.categories[y] for y in answered.y]
    assert names == ["Very Dissatisfied", None, "Neutral"]
    assert figure.y.categories[missed.y[0]] == "Timed out"
    assert missed.segments == [Segment("a", 30, 60)]


def test_a_visit_shows_its_questionnaire_in_words(study, add_visit):
    first, second, *_ = study.questionnaire().items
    visit = add_visit(study, [], responses={first.id: 2, second.id: None})
    with study.read_store() as store:
        (table,) = visit_findings(store, visit.id)
    assert table.rows == [
        (first.id, "", first.options[1], first.text),
        (second.id, "", "Skipped", second.text),
    ]


def test_failed_checks_and_missed_debriefings_leave_out_those_that_the_fits_do(tmp_path, add_visit):
    study = Study.create(tmp_path / "museum", "compare")
    for answer, debriefed in ((2, True), (5, True), (None, True), (2, False)):
        add_visit(study, responses={"attention": answer}, debriefed=debriefed)
    with read_frames(study) as frames:
        left_out = frames.participants["left_out"].notna().tolist()
    assert [row.left_out_by_design for row in rows(study)] == left_out == [False, True, True, True]
    assert who_is_left_out(rows(study), fits_repeats=False) == (
        "Of 4 visits, the fits leave out 2 visits that failed a check and 1 visit that never "
        "reached the debriefing."
    )


def test_a_comment_is_shown_whole_and_clips_rated_once_are_listed(study, add_visit):
    visit = add_visit(study, [2])
    with study.open_store() as store:
        store.add(Response(visit=visit.id, item="comment", value=None, text="<b>Hi</b> " * 40))
        comment, _, ratings = visit_findings(store, visit.id)
    assert "<b>Hi</b> " * 40 in comment.text
    assert ratings.rows[0][:2] == ("a", "Very Satisfied")
