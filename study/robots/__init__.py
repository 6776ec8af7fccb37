"""Simulated robot tasks, their demonstrators and their rendering."""
