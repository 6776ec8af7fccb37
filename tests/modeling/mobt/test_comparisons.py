import numpy as np
import pandas as pd
import pytest

from modeling.errors import ModelError
from modeling.mobt import Comparisons
from modeling.mobt.evaluation.diagnosis import diagnose, parameter_count

TABLE = pd.DataFrame(
    {
        "participant": ["p", "q", "p"],
        "right_speed": [1.0, 1.0, 1.0],
        "left_speed": [3.0, 1.0, 0.0],
        "outcome": ["left", "equal", "incomparable"],
        "count": [1, 2, 3],
    }
)


def test_a_frame_gives_differences_outcomes_counts_and_people():
    found = Comparisons.of_frame(TABLE)
    assert found.features == ("speed",)
    assert found.differences[:, 0].tolist() == [2, 0, -1]
    assert found.outcome_counts().tolist() == [1, 0, 2, 3]
    assert found.participants.tolist() == [0, 1, 0]


def test_items_become_indicators():
    frame = pd.DataFrame({"left": ["b", "a"], "right": ["a", "a"], "outcome": "left"})
    found = Comparisons.of_frame(frame)
    assert found.features == ("a", "b")
    assert found.differences.toarray().tolist() == [[-1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE.drop(columns="outcome"), "no column 'outcome'"),
        (TABLE.drop(columns="right_speed"), "no column 'right_speed'"),
        (TABLE.assign(outcome=["left", "tie", "left"]), "Row 2: the outcome 'tie'"),
        (TABLE.assign(outcome=[True, False, True]), "Row 1: the outcome True"),
        (TABLE.assign(outcome=pd.array(["left", None, "left"], "string")), "Row 2: the outcome"),
        (TABLE.assign(left_speed=[1, 2, np.nan]), "Row 3: one of the left features is missing"),
        (TABLE.assign(outcome=[0.0, 1.0, 0.0]), "Row 1: the outcome 0.0 is a float.*imitation"),
        (TABLE.assign(left_speed="fast"), "must be numbers"),
        (TABLE.assign(count=-1), "not negative"),
        (TABLE.assign(count=10**10), "limit"),
        (TABLE[:0], "no comparisons"),
        (pd.DataFrame({"left": ["a"], "right": [None], "outcome": "left"}), "name is missing"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, cause):
    with pytest.raises(ModelError, match=cause):
        Comparisons.of_frame(table)


def test_rounding_error_is_no_difference():
    assert not Comparisons.of_features([[0.1 + 0.2]], [[0.3]], ["left"]).differences.any()


def test_constant_and_dependent_features_are_named(rng):
    a, b, c = rng.normal(size=(3, 30))
    left = np.column_stack([a, b, 1e6 * (a + b), c, 0 * c])
    found = diagnose(Comparisons.of_features(left, 0 * left, [0] * 30, features=list("abcde")))
    assert (found.constant, found.entangled) == (("e",), ("a", "b", "c"))


def test_items_cut_off_from_the_rest_are_named():
    found = diagnose(Comparisons.of_items(list("abx"), list("bcy"), [0] * 3, items=list("abcxyz")))
    assert found.apart == ("x", "y", "z")


def test_rotations_are_not_counted_as_parameters():
    assert [parameter_count(d, 24) for d in (1, 2, 3)] == [26, 50, 73]


def test_a_name_that_is_used_in_two_tasks_is_an_item_in_each():
    rows = [("pour", "a", "b"), ("stack", "a", "c")]
    frame = pd.DataFrame(rows, columns=["task", "left", "right"]).assign(outcome="left")
    found = Comparisons.of_frame(frame)
    assert found.features == ("a (pour)", "a (stack)", "b", "c")
    assert found.differences.toarray().tolist() == [[1, 0, -1, 0], [0, 1, 0, -1]]


def test_length_is_a_term_only_where_it_differs_and_no_feature_holds_it():
    frame = TABLE.assign(left="a", right=list("bcd"), left_start=0, right_start=5, right_stop=15)
    assert Comparisons.of_frame(frame.assign(left_stop=10)).terms.extras == ()
    unequal = frame.assign(left_stop=[11, 12, 17])
    assert Comparisons.of_frame(unequal).differences[:, -1].tolist() == [1, 2, 7]
    alive = unequal.assign(left_alive=unequal["left_stop"], right_alive=10)
    assert Comparisons.of_frame(alive).terms.extras == ()
