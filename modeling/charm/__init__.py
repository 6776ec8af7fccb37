"""CHARM: oracles that stand in for a person who rates a robot, and their evaluation."""

from modeling.charm.oracle.model import Oracle
from modeling.charm.oracle.participant import Feedback, Participant
from modeling.charm.oracle.scenes import Window

__all__ = ["Feedback", "Oracle", "Participant", "Window"]
