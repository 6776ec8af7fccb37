"""Simulated participants, who go through the same protocol and store as people."""

from app.simulation.crowd import simulate

__all__ = ["simulate"]
