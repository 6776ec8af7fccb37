"""The gradients that are worked out by hand, and the optimiser, against torch's."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from modeling.charm.descent import BATCH, AdamW
from modeling.charm.oracle import loss, network
from modeling.charm.oracle.encoding import RECALLED
from modeling.charm.oracle.history import CUES
from modeling.charm.paper import network as mlp


def tensors(arrays):
    return {name: torch.tensor(a, requires_grad=True) for name, a in arrays.items()}


def drawn(rng, *shape):
    return rng.standard_normal(shape).astype("f")


def test_the_optimiser_takes_torchs_steps():
    rng, decay = np.random.default_rng(0), {"a": 3.0, "b": 0.0}
    initial = {"a": drawn(rng, 3, 4), "b": drawn(rng, 5)}
    ours, weights = AdamW(initial, decay), tensors(initial)
    groups = [{"params": [weights[name]], "weight_decay": decay[name]} for name in decay]
    theirs = torch.optim.AdamW(groups, 0.01)
    for _ in range(120):
        for name, weight in weights.items():
            ours.gradient[name][:] = gradient = drawn(rng, *weight.shape) * 1e-7  # Near epsilon.
            weight.grad = torch.tensor(gradient)
        ours.step(0.01)
        theirs.step()
    for name, weight in weights.items():
        np.testing.assert_allclose(ours.weights[name], weight.detach(), atol=1e-5)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_papers_loss_and_its_gradient_are_torchs(classes):
    rng = np.random.default_rng(0)
    inputs, labels, delays = drawn(rng, 90, 7), rng.integers(classes, size=90), drawn(rng, 90)
    delays[::9] = np.nan
    class_weights, rows = (
        rng.uniform(0.3, 3, classes).astype("f"),
        rng.integers(90, size=(2, BATCH)),
    )
    initial = mlp.initial_weights(2, (7, 12, 8, classes + 1), rng)
    gradient = {name: np.full_like(layer, np.nan) for name, layer in initial.items()}
    value = mlp.Loss(initial, inputs, labels, class_weights[labels], delays)(
        initial, rows, gradient
    )

    weights, expected = tensors(initial), 0
    for n, own in enumerate(rows):
        out = torch.tensor(inputs[own])
        for name, layer in weights.items():
            out = functional.linear(out, layer[n, :, :-1], layer[n, :, -1])
            out = out if name == "last" else out.relu()
        found = mlp.run({name: layer[n] for name, layer in initial.items()}, inputs[own])
        np.testing.assert_allclose(found, out.detach(), atol=1e-5)
        given, timed = torch.tensor(labels[own]), np.isfinite(delays[own])
        expected += functional.cross_entropy(out[:, :-1], given, torch.tensor(class_weights)) / 2
        expected += (out[timed, -1] - torch.tensor(delays[own][timed])).square().sum() / rows.size
    expected.backward()
    assert value == pytest.approx(expected.item(), rel=1e-5)
    for name, weight in weights.items():
        np.testing.assert_allclose(gradient[name], weight.grad, atol=1e-6)


def oracle_loss_in_torch(weights, inputs, effects, classes, delay):
    hidden = (weights["first"] @ inputs + weights["first_bias"]).relu()
    hidden = hidden + (weights["second"] @ hidden).relu()
    out = weights["last"] @ hidden + 3 * weights["last_bias"] + weights["base"]
    summaries, cues = inputs[:, -RECALLED : -5 * CUES], inputs[:, -5 * CUES :].unflatten(1, (-1, 5))
    logits = out[:, :5] + weights["shape"] @ (out[:, 13:15] + network.EFFECT_GAIN * effects)
    logits = logits + weights["shape"][:, :1] * 3 * weights["reward"] * inputs[:, :1]
    log_p = (logits + (out[:, 15:, None] * cues).sum(1)).log_softmax(1)
    delays = 0.3 * out[:, 5:10] + out[:, 10:11] + weights["delay"] @ summaries

    answered, given = classes >= 0, classes.clamp(min=0)[:, None]
    below = (torch.arange(5)[:, None] >= given).float()
    value = (log_p.exp().cumsum(1) - below).square().sum(1) - log_p.gather(1, given)[:, 0]
    error, spread = (delays.gather(1, given)[:, 0] - delay.nan_to_num()).square(), out[:, 11]
    timing = 0.5 * error + 0.3 * (spread + error.detach() * (-2 * spread).exp() / 2)
    miss = functional.binary_cross_entropy_with_logits(out[:, 12], (~answered).float())
    return (value * answered + timing * ~delay.isnan()).mean() + miss


@pytest.mark.parametrize("history", [True, False])
def test_the_oracles_loss_and_its_gradient_are_torchs(history):
    rng, size = np.random.default_rng(0), 6 + RECALLED
    initial = network.initial_weights(2, size, 0, rng)
    initial = {name: w + 0.05 * drawn(rng, *w.shape) for name, w in initial.items()}
    del initial["effects"]
    fixed = network.fixed_weights(np.array([0.1, 0.1, 0.2, 0.3, 0.3]), 0.05)
    inputs, effects, delays = drawn(rng, 2, size, 40), 0.1 * drawn(rng, 2, 2, 40), drawn(rng, 2, 40)
    classes, used = rng.integers(-1, 5, (2, 40)), slice(None if history else -RECALLED)
    delays[(classes < 0) | (delays > 1)] = np.nan
    inputs[:, -RECALLED:] *= history

    trained = initial | {"first": initial["first"][..., used]}
    outputs, seen = network.forward(trained | fixed, inputs[:, used], effects, history=history)
    wanted = np.stack([loss.targets(*own).T for own in zip(classes, delays, strict=True)])
    value, by_outputs = loss.loss_and_gradient(outputs, wanted)
    gradient = {name: np.full_like(weight, np.nan) for name, weight in trained.items()}
    gradient["effects"] = network.backward(trained | fixed, seen, by_outputs, gradient)

    weights = tensors(initial | fixed | {"effects": effects})
    expected = oracle_loss_in_torch(
        weights, torch.tensor(inputs), weights["effects"], *map(torch.tensor, (classes, delays))
    )
    expected.backward()
    assert value == pytest.approx(expected.item(), rel=1e-5)
    for name, found in gradient.items():
        theirs = weights[name].grad[..., used] if name == "first" else weights[name].grad
        np.testing.assert_allclose(found, theirs, atol=1e-5, err_msg=name)
