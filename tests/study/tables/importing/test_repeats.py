"""Later files as researchers bring them: new answers go in, and old ones never go in twice."""

from itertools import combinations, product
from random import Random

import pytest

from study.errors import StudyError
from study.tables.importing.importing import import_table


@pytest.fixture
def bring(study, tmp_path):
    def bring(header, rows):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        (tmp_path / "t.csv").write_text("\n".join(lines))
        kind = "comparisons" if "outcome" in header else "ratings"
        return import_table(kind, tmp_path / "t.csv", study.folder).added

    return bring


TIMED = "participant,value,delay_s"
TALLY = "left,right,outcome,count,task"


def sitting(seed):
    rng = Random(seed)
    return [(p, rng.randint(-2, 2), rng.randint(400, 3000) / 1000) for p in "abc" * 20]


def tally(seed):
    rng, cells = Random(seed), product(combinations("uvwxyz", 2), ("left", "right", "tie"))
    return [(*pair, outcome, rng.randint(1, 99)) for pair, outcome in cells]


def test_a_second_session_is_added_whole_though_timeouts_and_a_delay_recur(bring):
    timeouts = [("a", "", "")] * 2
    first, second = sitting(1) + timeouts, sitting(2) + timeouts + sitting(1)[7:8]
    files = (first, second, second, first, first + second)
    assert [bring(TIMED, rows) for rows in files] == [62, 63, 0, 0, 0]


@pytest.mark.parametrize("overlap", [1, 2, 6])
def test_a_file_that_starts_with_the_end_of_the_last_is_refused(bring, overlap):
    bring(TIMED, sitting(1))
    with pytest.raises(StudyError, match="repeats some"):
        bring(TIMED, sitting(1)[-overlap:] + sitting(2))


def test_a_session_column_tells_sittings_apart_that_have_no_delays(bring):
    bring("participant,value", [row[:2] for row in sitting(1)])
    second = [row[:2] for row in sitting(2)]
    with pytest.raises(StudyError, match="column called session"):
        bring("participant,value", second)
    second = [(*row, 2) for row in second]
    assert [bring("participant,value,session", second) for _ in range(2)] == [60, 0]


def test_someone_who_presses_one_button_may_come_back(bring):
    for seed in (1, 2):
        assert bring(TIMED, [("a", 2, delay) for *_, delay in sitting(seed)[:10]]) == 10
    for task in ("lift", "stack"):
        assert bring("participant,task,value", [("b", task, 2)] * 10) == 10


def test_equal_outcomes_are_new_with_other_features_but_not_with_rescaled_ones(bring):
    def table(*speeds):
        return bring("left_x,right_x,outcome", [(x, 1, "left") for x in speeds])

    assert [table(3, 1, 4, 5, 9), table(27, 18, 28, 17, 2)] == [5, 5]
    with pytest.raises(StudyError, match="new study"):
        table(30, 10, 40, 50, 90)


def test_another_tally_is_added_but_not_one_that_may_be_an_update(bring):
    for rows in (tally(1), tally(2)):
        assert bring(TALLY, [(*row, "stack") for row in rows]) == sum(row[3] for row in rows)
    updated = [(*row[:3], row[3] + 100) for row in tally(1)]
    with pytest.raises(StudyError, match="new study"):
        bring(TALLY, [(*row, "stack") for row in updated])
    assert bring(TALLY, [(*row, "lift") for row in updated]) > 0


@pytest.mark.parametrize(
    ("header", "cleaned"),
    [
        ("participant,value", [row[:2] for row in sitting(1) if row[2] < 2.8]),
        (TIMED, [(p, value, round(delay - 0.1, 3)) for p, value, delay in sitting(1)]),
        (
            f"{TIMED},reward",
            [(p, (v + 3) % 5 - 2 if i < 3 else v, s, i) for i, (p, v, s) in enumerate(sitting(1))],
        ),
    ],
    ids=["weeded", "shifted", "corrected"],
)
def test_a_cleaned_copy_is_not_counted_twice(bring, header, cleaned):
    bring(TIMED, sitting(1))
    with pytest.raises(StudyError, match="new study"):
        bring(header, cleaned)


def test_a_large_second_session_is_added_though_some_chance_rows_stand_together(bring):
    for rng in (Random(1), Random(2)):
        rows = [(i // 100, rng.randint(0, 2), rng.randint(400, 1600) / 1000) for i in range(5000)]
        assert bring(TIMED, rows) == 5000
