"""Thin commands over the functions that the window calls."""
