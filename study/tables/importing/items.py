"""Items of a table that have no name."""

UNKNOWN = "unknown"
