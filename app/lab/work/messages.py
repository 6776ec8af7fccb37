"""What the window and a worker tell each other: pickles, each after its length."""

import pickle
import struct
import traceback
from dataclasses import dataclass
from typing import Any

from app.launcher.parts import explain_missing
from modeling.errors import ModelError
from study.errors import StudyError

LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Yielded:
    """A worker's message that its call yielded a value."""

    value: Any


@dataclass(frozen=True)
class Returned:
    """A worker's message that its call is done."""

    value: Any


@dataclass(frozen=True)
class Failed:
    """A worker's message that its call raised an error.

    `details` is the traceback of a fault that is not the user's to mend.
    """

    text: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failed":
        if isinstance(error, OSError) and error.filename:
            return cls(f"{error.filename}: {error.strerror}.")
        if isinstance(error, StudyError | ModelError | OSError):
            return cls(str(error))
        if missing := explain_missing(error):
            return cls(missing)
        text = f"Atrium met a fault of its own ({type(error).__name__}: {error})."
        return cls(text, "".join(traceback.format_exception(error)))


def packed(message: object) -> bytes:
    content = pickle.dumps(message)
    return LENGTH.pack(len(content)) + content
