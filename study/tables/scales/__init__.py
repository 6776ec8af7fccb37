"""Reading the questions of a whole scale, pasted or from a table."""
