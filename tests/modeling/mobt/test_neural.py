import numpy as np
import pytest
import torch

from modeling.errors import ModelError
from modeling.mobt import fit_as_published, probabilities
from modeling.mobt.likelihood import divergence
from modeling.mobt.neural import fit_module, mobt_loss
from modeling.mobt.paper import START_SPREAD


def test_torch_gets_the_right_gradients(rng):
    delta, alpha, beta = (
        torch.tensor(rng.normal(size=shape), requires_grad=True) for shape in ((8, 3), (), ())
    )
    outcomes = torch.arange(8) % 4
    assert torch.autograd.gradcheck(
        lambda *v: 3 * mobt_loss(v[0], outcomes, *v[1:]), (delta, alpha, beta)
    )


def test_gradients_are_finite_for_identical_clips():
    delta = torch.zeros(4, 2, requires_grad=True)
    mobt_loss(delta, range(4), torch.tensor(0.0), torch.tensor(0.0)).backward()
    assert delta.grad.isfinite().all()


def test_the_papers_method_is_torchs_adam_on_a_linear_module(answers):
    module = torch.nn.Linear(4, 2, bias=False).double()
    module.weight.data = torch.tensor(np.random.default_rng(0).normal(0, START_SPREAD, (2, 4)))
    sides = answers.differences, 0 * answers.differences
    by_torch = fit_module(module, *sides, answers.outcomes, held_out=0)
    published = fit_as_published(answers, 2, seed=0)
    assert module.weight.detach().numpy() == pytest.approx(published.weights, abs=2e-3)
    assert by_torch.alpha == pytest.approx(published.alpha, abs=2e-3)


def test_a_network_learns_a_utility_that_no_line_fits(rng):
    left, right = rng.normal(size=(2, 1_500, 2))
    true = probabilities(3 * (np.abs(left) - np.abs(right)), 0.3, -1.0)
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.ReLU(), torch.nn.Linear(16, 2))
    model = fit_module(network, left, right, rng.multinomial(1, true).argmax(axis=1))
    guess = np.tile(true.mean(axis=0), (len(true), 1))
    assert model.objectives == 2
    assert divergence(true, model.predict_proba(left, right)) < 0.2 * divergence(true, guess)


def test_inputs_that_are_not_finite_are_refused():
    with pytest.raises(ModelError, match="not finite"):
        fit_module(torch.nn.Linear(1, 2), [[np.nan]], [[0.0]], ["left"])
