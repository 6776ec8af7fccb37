"""Simulated participants, who go through the same protocol and store as people."""

from app.simulation.crowd import simulate
from app.simulation.truth import PlantedDifference

__all__ = ["PlantedDifference", "simulate"]
