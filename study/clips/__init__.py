"""Clips and their steps; writing, playing and adding videos."""
