"""A policy from imitation's preference comparisons, with the settings that its tutorial tuned."""

import sys
import tempfile

import gymnasium
import numpy as np
import torch
from imitation.algorithms import preference_comparisons as theirs
from imitation.policies.base import FeedForward32Policy, NormalizeFeaturesExtractor
from imitation.rewards.reward_nets import BasicRewardNet
from imitation.util import logger
from imitation.util.networks import RunningNorm
from imitation.util.util import make_vec_env
from stable_baselines3 import PPO

given = np.load(sys.argv[1])
name, seed = str(given["environment"]), int(given["seed"])
rng, quiet = np.random.default_rng(seed), logger.configure(tempfile.mkdtemp(), [])
torch.set_num_threads(1)
torch.manual_seed(seed)


class Teacher(theirs.PreferenceGatherer):
    """Bradley-Terry, with a slope of 3 for one SD of the returns of the segments so far."""

    def __init__(self):
        super().__init__(rng, quiet)
        self.returns = []

    def __call__(self, pairs):
        returns = np.array([[side.rews.sum() for side in pair] for pair in pairs]).reshape(-1, 2)
        self.returns += returns.ravel().tolist()
        lead = 3 * (returns[:, 0] - returns[:, 1]) / np.std(self.returns)
        return (rng.logistic(size=len(lead)) < lead).astype(np.float32)


envs = make_vec_env(name, rng=rng)
net = BasicRewardNet(envs.observation_space, envs.action_space, normalize_input_layer=RunningNorm)
inputs = {
    "features_extractor_class": NormalizeFeaturesExtractor,
    "features_extractor_kwargs": {"normalize_class": RunningNorm},
}
tuned = {"ent_coef": 0.01, "learning_rate": 2e-3, "clip_range": 0.1, "gamma": 0.97}
ppo = PPO(FeedForward32Policy, envs, n_steps=256, policy_kwargs=inputs, seed=seed, **tuned)
theirs.PreferenceComparisons(
    theirs.AgentTrainer(ppo, net, envs, rng, exploration_frac=0.05, custom_logger=quiet),
    net,
    # The tutorial advises 60, but each takes a whole update of 2,048 steps, and there is one more.
    num_iterations=int(given["steps"]) // 2048,
    fragmenter=theirs.RandomFragmenter(rng, warning_threshold=0),
    preference_gatherer=Teacher(),
    reward_trainer=theirs.BasicRewardTrainer(
        theirs.PreferenceModel(net), theirs.CrossEntropyRewardLoss(), rng, epochs=3
    ),
    fragment_length=50,
    initial_epoch_multiplier=4,
    custom_logger=quiet,
).train(int(given["steps"]) // 2048 * 2048, int(given["labels"]))

env, total = gymnasium.make(name), 0.0
for episode_seed in given["episode_seeds"].tolist():
    observation, is_over = env.reset(seed=episode_seed)[0], False
    while not is_over:
        observation, reward, *ends, _ = env.step(ppo.predict(observation, deterministic=True)[0])
        total, is_over = total + reward, any(ends)
np.savez(sys.argv[2], mean_return=total / len(given["episode_seeds"]), steps=ppo.num_timesteps)
