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
