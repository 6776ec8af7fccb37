"""MOBT: the multi-objective Bradley-Terry model."""
