"""MOBT with any torch module as the utility."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.autograd.function import once_differentiable

from modeling.errors import ModelError
from modeling.mobt.comparisons import outcome_indexes
from modeling.mobt.likelihood import loss_and_gradient, probabilities, to_coordinates
from modeling.mobt.paper import LEARNING_RATE, STEPS

_PATIENCE = 50


class _Loss(torch.autograd.Function):
    """The loss and the derivatives of `likelihood`, the model's one definition, for torch."""

    @staticmethod
    def forward(
        context: Any,
        delta: torch.Tensor,
        alpha: torch.Tensor,
        beta: torch.Tensor,
        tally: np.ndarray,
    ) -> torch.Tensor:
        basis = to_coordinates(delta.shape[1])
        coordinates = basis @ delta.detach().cpu().double().numpy().T
        gradient = loss_and_gradient(coordinates, alpha.item(), beta.item(), tally)
        context.save_for_backward(
            delta.new_tensor(gradient.coordinates.T @ basis),
            torch.full_like(alpha, float(gradient.alpha)),
            torch.full_like(beta, float(gradient.beta)),
        )
        return delta.new_tensor(float(gradient.loss))

    @staticmethod
    @once_differentiable
    def backward(context: Any, upstream: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return *(upstream * derivative for derivative in context.saved_tensors), None


def mobt_loss(
    delta: torch.Tensor, outcomes: ArrayLike, alpha: torch.Tensor, beta: torch.Tensor
) -> torch.Tensor:
    """The mean log loss of `outcomes` at utility differences `delta` (rows, objectives)."""
    given = outcome_indexes(outcomes.tolist() if torch.is_tensor(outcomes) else outcomes)
    if delta.ndim != 2 or len(delta) != len(given):
        raise ModelError(
            f"{len(given)} outcomes need utilities of shape ({len(given)}, objectives), "
            f"not {tuple(delta.shape)}."
        )
    return _Loss.apply(delta, alpha, beta, np.eye(4)[:, given] / len(given))


@dataclass(frozen=True)
class NeuralModel:
    """A fitted torch utility. `clip_shape` is that of one clip that it was trained on."""

    utility: torch.nn.Module
    objectives: int
    alpha: float
    beta: float
    clip_shape: tuple[int, ...]

    @torch.no_grad()
    def utilities(self, inputs: ArrayLike) -> np.ndarray:
        return self.utility(_as_input(inputs, self.utility)).cpu().double().numpy()

    def step_reward(self, features: ArrayLike) -> np.ndarray:
        """(objectives,) for one step, which a network for segments sees as a segment of one."""
        step = np.asarray(features, dtype=float)
        if step.shape not in (self.clip_shape, self.clip_shape[1:]):
            raise ModelError(
                f"The network was trained on clips of shape {self.clip_shape}, so it cannot take "
                f"a step of shape {step.shape}."
            )
        try:
            return self.utilities(
                step[None] if step.shape == self.clip_shape else step[None, None]
            )[0]
        except RuntimeError as error:
            raise ModelError(f"The network cannot take a segment of one step: {error}") from error

    def predict_proba(self, left: ArrayLike, right: ArrayLike) -> np.ndarray:
        return probabilities(self.utilities(left) - self.utilities(right), self.alpha, self.beta)


def fit_module(
    utility: torch.nn.Module,
    left: ArrayLike,
    right: ArrayLike,
    outcomes: ArrayLike,
    *,
    steps: int = STEPS,
    learning_rate: float = LEARNING_RATE,
    held_out: float = 0.2,
) -> NeuralModel:
    """Train `utility`, which maps a batch of clips to (batch, objectives), in place, with Adam.

    The last `held_out` share of the rows decides when to stop, and the best step is kept, so give
    each person's answers together. With 0, every row is fitted for every step, as in the paper.
    """
    sides = [_as_input(side, utility) for side in (left, right)]
    given = outcome_indexes(outcomes.tolist() if torch.is_tensor(outcomes) else outcomes)
    if not len(sides[0]) == len(sides[1]) == len(given):
        raise ModelError("There must be as many clips on each side as there are outcomes.")
    cut = len(given) - int(held_out * len(given))
    if not 0 < cut <= len(given):
        raise ModelError("There are no comparisons left to fit.")
    offsets = torch.zeros(2, dtype=torch.double, device=sides[0].device, requires_grad=True)
    optimiser = torch.optim.Adam([*utility.parameters(), offsets], lr=learning_rate)

    def loss_on(rows: slice) -> torch.Tensor:
        delta = utility(sides[0][rows]) - utility(sides[1][rows])
        loss = mobt_loss(delta, given[rows], offsets[0], offsets[1])
        if not loss.isfinite():
            raise ModelError(
                "The loss is not finite. Check the inputs, or lower the learning rate."
            )
        return loss

    lowest, best_step, best = np.inf, 0, None
    for step in range(steps):
        utility.train()
        optimiser.zero_grad()
        loss_on(slice(cut)).backward()
        optimiser.step()
        if cut < len(given):
            utility.eval()
            with torch.no_grad():
                loss = loss_on(slice(cut, None)).item()
            if loss < lowest:
                lowest, best_step = loss, step
                best = copy.deepcopy(utility.state_dict()), offsets.tolist()
            elif step - best_step > _PATIENCE:
                break
    state, (alpha, beta) = best or (utility.state_dict(), offsets.tolist())
    utility.load_state_dict(state)
    objectives = utility.eval()(sides[0][:1]).shape[1]
    return NeuralModel(utility, objectives, alpha, beta, tuple(sides[0].shape[1:]))


def _as_input(values: ArrayLike, utility: torch.nn.Module) -> torch.Tensor:
    """On the module's device and, unless they are indexes, in its precision."""
    like = next(utility.parameters())
    tensor = values if torch.is_tensor(values) else torch.tensor(np.asarray(values))
    return tensor.to(like.device, like.dtype if tensor.is_floating_point() else None)
