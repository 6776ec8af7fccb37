import numpy as np
import pytest
import torch
from scipy.stats import norm

from modeling.agents.cloning import BehaviourCloning
from modeling.agents.network import Agent, BcRnn
from modeling.errors import ModelError
from modeling.saved import SavedModel

RANDOM = np.random.default_rng(0)
INPUTS = list(RANDOM.uniform(-1, 1, (32, 200, 2)))


def trained(actions, epochs):
    cloning = BehaviourCloning(INPUTS, actions, epochs)
    for _ in range(epochs):
        cloning.train_epoch()
    return cloning.network.cpu()


def test_the_loss_is_the_mixtures_negative_log_likelihood():
    network, inputs, action = BcRnn(2, 3), torch.ones(1, 1, 2), [0.1, -0.4, 0.9]
    log_weights, means, sds = (part[0, 0].detach().numpy() for part in network(inputs)[:3])
    density = np.exp(log_weights) @ norm.pdf(action, means, sds).prod(axis=1)
    assert network.loss(inputs, torch.tensor([[action]])).item() == pytest.approx(-np.log(density))


def test_an_agent_takes_one_of_two_shown_ways_and_not_their_mean():
    network = trained([RANDOM.choice([-1.0, 1.0], (200, 1)) for _ in INPUTS], 12)
    agent = Agent(network, seed=0)
    actions = np.array([agent.act(step)[0] for step in INPUTS[0]])
    assert np.mean(np.abs(np.abs(actions) - 1) < 0.2) > 0.9
    assert 0.3 < np.mean(actions > 0) < 0.7


def test_a_saved_agent_remembers_what_it_saw_a_step_ago(tmp_path):
    trained([np.roll(steps[:, :1], 1) for steps in INPUTS], 20).saved({}).write(tmp_path / "a.npz")
    agent = Agent(BcRnn.from_saved(SavedModel.read(tmp_path / "a.npz")), seed=0)
    actions = [agent.act(step)[0] for step in INPUTS[0]]
    assert np.corrcoef(actions[1:], INPUTS[0][:-1, 0])[0, 1] > 0.8


def test_a_restored_run_goes_on_as_if_never_stopped(tmp_path):
    whole, resumed = (BehaviourCloning(INPUTS[:4], INPUTS[:4], epochs=3) for _ in range(2))
    whole.train_epoch()
    whole.save(tmp_path / "state.pt")
    resumed.restore(tmp_path / "state.pt")
    for _ in range(2):
        assert resumed.train_epoch() == pytest.approx(whole.train_epoch(), rel=1e-5)


def test_demonstrations_that_are_too_short_are_refused():
    with pytest.raises(ModelError, match="10 steps"):
        BehaviourCloning([np.zeros((9, 2))], [np.zeros((9, 1))], epochs=1)
