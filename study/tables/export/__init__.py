"""A study as tidy CSV files with a Psych-DS codebook."""

from study.tables.export.exporting import Exported, export

__all__ = ["Exported", "export"]
