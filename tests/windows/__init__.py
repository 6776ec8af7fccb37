"""Checks of Windows' Python under Wine, from outside. docs/platforms.md says how to run them."""
