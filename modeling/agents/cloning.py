"""Behaviour cloning: fitting the network to demonstrations, an epoch at a time."""

import math
import pickle
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from modeling.agents.network import SEQUENCE_STEPS, BcRnn
from modeling.errors import ModelError

_BATCH_RUNS = 64
_LEARNING_RATE = 2e-3
_SMALLEST_SCALE = 1e-2


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class BehaviourCloning:
    """A run of training on demonstrations.

    `inputs` and `actions` hold an array of shape (steps, size) for each demonstration.

    An epoch draws as many steps as the demonstrations have. The learning rate falls along a half
    cosine over `epochs`. A run that is saved and restored goes on exactly as it would have.
    """

    def __init__(
        self,
        inputs: Sequence[np.ndarray],
        actions: Sequence[np.ndarray],
        epochs: int,
        seed: int = 0,
    ) -> None:
        ends = np.cumsum([len(steps) for steps in inputs])
        starts = [
            np.arange(end - len(steps), end - SEQUENCE_STEPS + 1)
            for end, steps in zip(ends, inputs, strict=True)
        ]
        if not any(map(len, starts)):
            raise ModelError(f"Cloning needs a demonstration of {SEQUENCE_STEPS} steps or more.")
        device = best_device()
        self._starts = np.concatenate(starts)
        self._inputs, self._actions = (
            torch.tensor(np.concatenate(part), dtype=torch.float32, device=device)
            for part in (inputs, actions)
        )
        if not (self._inputs.isfinite().all() and self._actions.isfinite().all()):
            raise ModelError("A demonstration holds a value that is not a finite number.")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = BcRnn(self._inputs.shape[1], self._actions.shape[1]).to(device)
        self.network.centre.copy_(self._inputs.mean(dim=0))
        self.network.scale.copy_(self._inputs.std(dim=0).clamp(min=_SMALLEST_SCALE))
        self._optimiser = torch.optim.AdamW(self.network.parameters(), fused=True)
        self._seed, self._epochs = seed, epochs
        self.epoch = 0

    def train_epoch(self) -> float:
        """Returns the mean loss, in nats a step."""
        rate = _LEARNING_RATE * (1 + math.cos(math.pi * self.epoch / self._epochs)) / 2
        self._optimiser.param_groups[0]["lr"] = rate
        batches = math.ceil(len(self._inputs) / (_BATCH_RUNS * SEQUENCE_STEPS))
        random = np.random.default_rng([self._seed, self.epoch])
        starts = random.choice(self._starts, (batches, _BATCH_RUNS, 1))
        losses = []
        for rows in torch.tensor(starts + np.arange(SEQUENCE_STEPS), device=self._inputs.device):
            loss = self.network.loss(self._inputs[rows], self._actions[rows])
            self._optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            self._optimiser.step()
            losses.append(loss.detach())
        self.epoch += 1
        return float(torch.stack(losses).mean())

    def save(self, path: Path) -> None:
        partial = path.with_suffix(".partial")
        torch.save([self.epoch, self.network.state_dict(), self._optimiser.state_dict()], partial)
        partial.replace(path)

    def restore(self, path: Path) -> None:
        try:
            self.epoch, network, optimiser = torch.load(path, "cpu", weights_only=True)
            self.network.load_state_dict(network)
            self._optimiser.load_state_dict(optimiser)
        except (EOFError, RuntimeError, ValueError, pickle.UnpicklingError) as error:
            raise ModelError(f"{path}: damaged. Delete it, and training starts again.") from error
