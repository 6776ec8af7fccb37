from app.analysis.participants import ParticipantsAnalysis
from study.records import Refusal, VisitStatus
from study.selection import EVERYTHING, Selection
from study.store.locks import kiosk_lock


def findings(study, selection=EVERYTHING):
    found = ParticipantsAnalysis(study.folder, selection).update()
    return {finding.key.removeprefix("participants."): finding for finding in found}


def test_everybody_who_is_left_out_is_counted(study, add_visit):
    add_visit(study, [1, None])
    add_visit(study, [1, 1, 1], repeat=True)
    excluded, deleted = add_visit(study, [0] * 4), add_visit(study)
    with study.open_store() as store:
        store.exclude(excluded.id, "A test")
        store.delete_visit(deleted.id)
        store.add(Refusal(), Refusal())
    found = findings(study)
    expected = {
        "Refused consent": "2",
        "Deleted": "1",
        "Stored": "3",
        "Excluded by the researcher": "1",
        "Repeat visits left out": "1",
        "Eligible for the fits": "1",
    }
    assert expected.items() <= dict(found["who"].rows).items()
    assert found["exclusions"].rows == [("A test", "1")]
    assert {name: ratings for name, ratings, _ in found["answers"].rows} == {
        "Fitted": "1",
        "Participant excluded": "4",
        "Repeat visit": "3",
        "Timed out": "1",
    }


def test_giving_up_is_counted_at_the_last_screen(study, add_visit):
    add_visit(study)
    add_visit(study, [1], status=VisitStatus.ABANDONED, stage="ratings", planned_trials=2)
    add_visit(study, [], status=VisitStatus.IN_PROGRESS, stage="overview", planned_trials=2)
    with kiosk_lock(study):
        found = findings(study)
    (bars,) = found["giving_up"].series
    counts = dict(zip(found["giving_up"].x.categories, bars.y, strict=True))
    assert {stage: n for stage, n in counts.items() if n} == {"Ratings": 1}
    (line,) = found["staying"].series
    assert [dict(zip(line.x, line.y, strict=True))[share] for share in (50, 52)] == [100, 50]


def test_a_condition_leaves_the_others_uncounted(study, add_visit):
    add_visit(study, condition="paused")
    add_visit(study, condition="unpaused", repeat=True)
    who = dict(findings(study, Selection(condition="paused"))["who"].rows)
    assert (who["Stored"], who["Repeat visits left out"]) == ("1", "0")


def test_an_empty_study_says_so(study):
    assert findings(study)["summary"].text.startswith("No visit is stored yet.")
