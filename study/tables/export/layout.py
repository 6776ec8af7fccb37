"""Where an export keeps each thing. The names follow Psych-DS."""

from pathlib import Path

FORMAT_VERSION = 2
CODEBOOK = Path("dataset_description.json")
WORKBOOK = Path("tables.xlsx")
R_SCRIPT = Path("materials", "results.R")
# What the tables cannot hold, and an import needs if it is to give the same fits.
PROCEDURE = Path("materials", "atrium-procedure.json")
STEPS = Path("materials", "atrium-steps.zip")


def table_file(name: str) -> Path:
    return Path("data", f"description-{name}_data.csv")
