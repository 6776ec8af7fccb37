"""Sampling from any log density, and telling whether the sample can be trusted."""
