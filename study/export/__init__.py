"""A study as tidy CSV files with a Psych-DS codebook: see `study.export.exporting`."""
