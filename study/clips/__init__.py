"""Clips: what they hold, and adding, changing and playing them."""
