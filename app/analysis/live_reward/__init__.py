"""The reward and the people behind it, drawn for the Analysis tab and the report."""
