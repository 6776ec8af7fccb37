"""What a user can say about a reward's inputs. Importing this loads nothing heavy."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from study.errors import StudyError


class Inputs(StrEnum):
    """What a reward is learned from."""

    FEATURES = "features"
    STEPS = "steps"
    CLIPS = "clips"
    MOTION = "motion"


@dataclass(frozen=True)
class InputChoice:
    """The inputs to fit, and the features to leave out.

    With None, they are features if every answered clip has them; else motion, if the clips show a
    robot arm and were rated; else steps; else a utility for each clip.
    """

    inputs: Inputs | None = None
    without: tuple[str, ...] = ()

    @classmethod
    def of(cls, inputs: str | None, without: Iterable[str] = ()) -> "InputChoice":
        if inputs is not None and inputs not in list(Inputs):
            raise StudyError(f"The inputs must be one of {', '.join(Inputs)}, not {inputs!r}.")
        names = (without,) if isinstance(without, str) else tuple(without)
        return cls(Inputs(inputs) if inputs else None, names)


ANY_INPUTS = InputChoice()
