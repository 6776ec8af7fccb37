"""BC-RNN: an LSTM whose output is a mixture of Gaussians over actions.

Mandlekar et al., "What Matters in Learning from Offline Human Demonstrations for Robot
Manipulation", CoRL 2021.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from modeling.errors import ModelError
from modeling.saved import SavedModel

KIND = "robot agent"
# The network learns from runs of this many steps, so it also acts in runs of this many.
SEQUENCE_STEPS = 10
MODES = 5
_WIDTH, _MEMORY = 256, 128
_SMALLEST_SD = 0.03

Memory = tuple[Tensor, Tensor]


class BcRnn(nn.Module):
    """The policy network, with the scale of its inputs."""

    centre: Tensor
    scale: Tensor

    def __init__(self, input_size: int, action_size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(input_size))
        self.register_buffer("scale", torch.ones(input_size))
        self.encoder = nn.Sequential(
            nn.Linear(input_size, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, _MEMORY), nn.ReLU()
        )
        self.lstm = nn.LSTM(_MEMORY, _MEMORY, batch_first=True)
        self.decoder = nn.Sequential(nn.Linear(2 * _MEMORY, _WIDTH), nn.ReLU())
        self.head = nn.Linear(_WIDTH, MODES * (1 + 2 * action_size))

    def forward(
        self, inputs: Tensor, memory: Memory | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Memory]:
        """(runs, steps, inputs) gives log weights (.., modes), means and SDs (.., modes, size)."""
        encoded = self.encoder((inputs - self.centre) / self.scale)
        recalled, memory = self.lstm(encoded, memory)
        output = self.head(self.decoder(torch.cat([encoded, recalled], dim=-1)))
        output = output.unflatten(-1, (MODES, -1))
        means, spreads = output[..., 1:].chunk(2, dim=-1)
        sds = nn.functional.softplus(spreads) + _SMALLEST_SD
        assert memory is not None
        return output[..., 0].log_softmax(dim=-1), means, sds, memory

    def loss(self, inputs: Tensor, actions: Tensor) -> Tensor:
        """The mean negative log likelihood of the actions, in nats a step."""
        log_weights, means, sds, _ = self(inputs)
        modes = torch.distributions.Normal(means, sds, validate_args=False)
        log_densities = modes.log_prob(actions.unsqueeze(-2)).sum(dim=-1)
        return -(log_weights + log_densities).logsumexp(dim=-1).mean()

    def saved(self, details: Mapping[str, Any]) -> SavedModel:
        arrays = {name: values.cpu().numpy().copy() for name, values in self.state_dict().items()}
        return SavedModel(KIND, details, arrays)

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "BcRnn":
        try:
            action_size = (len(saved.arrays["head.bias"]) // MODES - 1) // 2
            network = cls(len(saved.arrays["centre"]), action_size)
            network.load_state_dict({k: torch.tensor(v) for k, v in saved.arrays.items()})
        except (KeyError, RuntimeError) as error:
            raise ModelError("The saved agent does not fit this version's network.") from error
        return network


class Agent:
    """A network at work in one rollout: at each step it draws a mode, and takes its mean."""

    def __init__(self, network: BcRnn, seed: int) -> None:
        self._network = network
        self._random = np.random.default_rng(seed)
        self._memory: Memory | None = None
        self._steps = 0

    @torch.inference_mode()
    def act(self, inputs: np.ndarray) -> np.ndarray:
        memory = self._memory if self._steps % SEQUENCE_STEPS else None
        self._steps += 1
        step = torch.as_tensor(inputs, dtype=torch.float32)[None, None]
        log_weights, means, _, self._memory = self._network(step, memory)
        mode = np.argmax(log_weights[0, 0].numpy() + self._random.gumbel(size=MODES))
        return means[0, 0, mode].numpy().astype(float)
