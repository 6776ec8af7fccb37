import numpy as np

from modeling.mobt import Model
from modeling.mobt.active import choose_pairs
from modeling.mobt.terms import Terms


def unsure(spreads, rng):
    weights = rng.normal(size=(400, 1, len(spreads))) * spreads
    return Model(Terms(features=tuple("abc")), weights, *np.zeros((3, 400)))


def test_the_pair_that_differs_in_what_is_least_known_comes_first(rng):
    candidates = np.vstack([np.zeros(3), np.eye(3)])
    assert choose_pairs(unsure([0.1, 2.0, 0.5], rng), candidates, 9).tolist() == [2, 3, 1, 0]


def test_a_batch_does_not_ask_the_same_thing_over_and_over(rng):
    candidates = np.eye(3).repeat(20, axis=0)
    chosen = choose_pairs(unsure([2.0, 1.8, 0.01], rng), candidates, 8)
    assert len(set(chosen)) == 8
    assert np.bincount(chosen // 20, minlength=3).tolist() in ([4, 4, 0], [5, 3, 0])
