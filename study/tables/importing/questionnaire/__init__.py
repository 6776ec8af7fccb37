"""Checking a table of questionnaire answers."""
