"""A study's answers turned into findings, with no Qt."""
