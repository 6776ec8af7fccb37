"""The experiments that `experiments.run` knows. Importing this loads nothing heavy."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Experiment:
    """An experiment, as menus and `--help` list it."""

    name: str
    title: str
    summary: str


OF_THE_PAPER = (
    Experiment("reward", "Reward reconstruction", "GridWorld's rewards from 1,000 labels."),
    Experiment("samples", "Pairs and labels", "Test KL by the number of pairs and labels a pair."),
    Experiment("baselines", "Scalar baselines", "What one utility recovers from 2,000 pairs."),
    Experiment("lqr", "The LQR front", "Policies from the learned reward, and their hypervolume."),
    Experiment("mistakes", "Random answers", "Test KL against the teacher's mistake rate."),
)
BEYOND_THE_PAPER = (
    Experiment("accuracy", "Against the paper's fit", "Test KL from 150 to 10,000 labels."),
    Experiment("teachers", "Simulated teachers", "Test KL under each of the six teachers."),
    Experiment("objectives", "Counting objectives", "How often the chosen number is right."),
    Experiment("intervals", "Intervals", "How often 90% intervals cover the truth."),
    Experiment("active", "Active choice", "How many random labels a chosen one is worth."),
    Experiment("people", "People who differ", "250 and 700 answers from a simulated crowd."),
)
EXPERIMENTS = OF_THE_PAPER + BEYOND_THE_PAPER


def default_cache() -> Path:
    """Where finished runs are kept, for the window and the command line alike."""
    from platformdirs import user_cache_path

    return user_cache_path("atrium", appauthor=False) / "mobt"
