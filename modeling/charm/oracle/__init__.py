"""Atrium's oracle, which predicts a person's ratings."""
