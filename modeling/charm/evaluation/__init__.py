"""Scoring models of ratings on answers that they did not see."""
