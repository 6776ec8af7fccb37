"""The numbers that make the bundled clips. Light enough for the command line's help to import."""

from pathlib import Path

TASKS = ("nut_assembly", "coffee_preparation")
DEMONSTRATIONS = 160
LEVELS = {"minimal": "minimally trained", "medium": "medium trained", "well": "well trained"}
EPOCHS = (3, 8, 50)
# Its demonstrations are longer, so an epoch teaches more.
COFFEE_EPOCHS = (3, 6, 50)
EVALUATION_SEEDS = 20
CLIPS_PER_AGENT = 3
CLIPS_PER_STYLE = 2
SIZE = (960, 720)
WORK_FOLDER = Path("atrium-robots")

# Demonstrations count their seeds from 0, so no agent has seen a start from here on.
FIRST_UNSEEN_SEED = 1_000_000


def usual_epochs(task: str) -> tuple[int, int, int]:
    return COFFEE_EPOCHS if task == "coffee_preparation" else EPOCHS
