"""imitation's reward network, trained on given labels. It writes its rewards after each epoch."""

import sys

import gymnasium
import numpy as np
import torch
from imitation.algorithms import preference_comparisons as preferences
from imitation.data.types import TrajectoryWithRew
from imitation.rewards.reward_nets import BasicRewardNet
from imitation.util import logger
from imitation.util.networks import RunningNorm

CHECKS = (1, 2, 3, 5, 8, 12, 18, 27, 40)  # Epochs.

torch.set_num_threads(1)
given = dict(np.load(sys.argv[1]))
torch.manual_seed(int(given["seed"]))
observations, actions = given["observations"].astype("f"), given["actions"].astype("f")
spaces = [gymnasium.spaces.Box(-np.inf, np.inf, a.shape[-1:]) for a in (observations, actions)]
network = BasicRewardNet(*spaces, normalize_input_layer=RunningNorm)


def fragment(index):
    seen = np.concatenate([observations[index], observations[index, -1:]])
    return TrajectoryWithRew(seen, actions[index], None, False, np.zeros(actions.shape[1]))


dataset = preferences.PreferenceDataset()
pairs = [(fragment(left), fragment(right)) for left, right in given["pairs"]]
dataset.push(pairs, given["left_won"].astype("f"))
trainer = preferences.BasicRewardTrainer(
    preferences.PreferenceModel(network),
    preferences.CrossEntropyRewardLoss(),
    np.random.default_rng(0),
    epochs=1,
    custom_logger=logger.configure(format_strs=[]),
)
tested, rewards = (given["test_observations"].astype("f"), given["test_actions"].astype("f")), []
for epoch in range(1, CHECKS[-1] + 1):
    trainer.train(dataset)
    if epoch in CHECKS:
        rewards.append(network.predict(*tested, tested[0], np.zeros(len(tested[0]), dtype=bool)))
np.savez(sys.argv[2], rewards=rewards, epochs=CHECKS)
