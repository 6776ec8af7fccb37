"""CHARM: oracles that stand in for a person who rates a robot, and their evaluation."""

from modeling.charm.oracle import Oracle
from modeling.charm.participant import Feedback, Participant
from modeling.charm.scenes import Window

__all__ = ["Feedback", "Oracle", "Participant", "Window"]
