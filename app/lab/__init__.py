"""The researcher window."""
