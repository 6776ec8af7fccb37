"""Running a study and keeping its data."""
