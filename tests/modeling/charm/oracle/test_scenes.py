import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling.charm.oracle.scenes import GENERAL_MEASURES, Scene, Window
from modeling.charm.scaling import DelayScale
from modeling.errors import ModelError
from tests.inputs.planted_ratings import motion


def test_carrying_an_object_is_told_from_idling_beside_it():
    hand = np.linspace([0, 0, 0], [0, 0, 0.29], 30)
    held, left = (
        Window(observations={"robot0_eef_pos": hand, "object_positions": places[:, None]})
        for places in (hand, 0 * hand)
    )
    carried, idle = Scene().then(held).measures, Scene().then(left).then(left).measures
    assert (carried["carrying"], carried["idle_windows"]) == (1, 0)
    assert (idle["carrying"], idle["idle_windows"]) == (0, pytest.approx(np.log1p(2)))
    assert idle["rise"] == pytest.approx(0.29)


@given(st.integers(1, 40), st.integers(1, 6), st.integers(0, 99))
def test_the_general_measures_are_finite_and_do_not_depend_on_the_origin_or_the_objects_order(
    steps, objects, seed
):
    window = motion(np.random.default_rng(seed), 1, objects, steps)
    seen = window.observations
    moved = {
        "robot0_eef_pos": seen["robot0_eef_pos"] + 2,
        "object_positions": seen["object_positions"][:, ::-1] + 2,
    }
    first, second = (
        {k: v for k, v in Scene().then(w).measures.items() if k in GENERAL_MEASURES}
        for w in (window, Window(window.reward, window.actions, moved))
    )
    assert np.isfinite(list(first.values())).all()
    assert first == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize(
    ("window", "cause"),
    [
        (Window([0, np.nan]), "reward holds a number that is not finite"),
        (
            Window(
                observations={
                    "object_positions": np.zeros((5, 3)),
                    "robot0_eef_pos": np.zeros((5, 3)),
                }
            ),
            r"\(steps, objects, 3\)",
        ),
    ],
)
def test_a_malformed_window_is_refused_by_name(window, cause):
    with pytest.raises(ModelError, match=cause):
        Scene().then(window)


def test_box_cox_finds_the_logarithm_for_log_normal_delays_and_inverts():
    delays_s = np.random.default_rng(0).lognormal(size=3000)
    scale = DelayScale.fit(delays_s)
    assert scale.power == pytest.approx(0, abs=0.05)
    assert scale.seconds(scale(delays_s)) == pytest.approx(delays_s)
    assert scale.seconds(np.array([-99, 99])) == pytest.approx([delays_s.min(), delays_s.max()])
