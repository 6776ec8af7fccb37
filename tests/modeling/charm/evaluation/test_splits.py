import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modeling.charm.evaluation.splits import Split, clips_repeat, make_folds
from tests.inputs.planted_ratings import planted


@given(st.integers(6, 25), st.integers(4, 9), st.sampled_from(Split), st.integers(0, 99))
def test_each_rating_is_tested_once_and_what_a_split_holds_out_is_never_trained_on(
    people, clips, split, seed
):
    ratings = planted(people, 6, seed, clips=clips)
    folds = make_folds(ratings, split, seed)
    assert (np.sum([fold.test for fold in folds], axis=0)[ratings.rated] == 1).all()
    held_out = {Split.PARTICIPANTS: ["participant"], Split.UNSEEN: ["participant", "clip"]}
    for fold in folds:
        assert not (fold.train & fold.test).any()
        for column in held_out.get(split, ()):
            values = ratings.prompts[column]
            assert not set(values[fold.train]) & set(values[fold.test])


def test_one_shared_clip_cannot_be_held_out():
    assert clips_repeat(planted(6, clips=1)) and not clips_repeat(planted(6))
    assert make_folds(planted(6, clips=1), Split.UNSEEN, 0) == []


def test_a_sample_of_a_large_study_keeps_people_whole():
    sample = planted(100, 20).sample_people(500, np.random.default_rng(0))
    assert 480 < sample.rated.sum() <= 500
    assert set(np.bincount(sample.person)) == {20}
