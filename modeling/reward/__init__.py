"""One reward from everyone's ratings and comparisons, which knows that people differ."""

from modeling.reward.answers import Answers, Ratings
from modeling.reward.fitting import fit_reward
from modeling.reward.learner import RewardLearner
from modeling.reward.model import Reward

__all__ = ["Answers", "Ratings", "Reward", "RewardLearner", "fit_reward"]
