"""The clips and windows that several people rated, which get effects of their own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from modeling.charm.ratings import Ratings

_WHOLE_CLIP = -1


@dataclass(frozen=True)
class SharedClips:
    """An index of the clips and windows that have effects of their own.

    `keys` are (clip, window). Key i has row i + 1 of the effects; row 0 is no effect.
    """

    keys: tuple[tuple[str, int], ...]

    @classmethod
    def find(cls, ratings: Ratings) -> "SharedClips":
        """With one rater, a clip's effect would only be a note of that person's later answers."""
        first_rater: dict[tuple[str, int], int] = {}
        clips, windows, people = (
            np.asarray(column)[ratings.rated].tolist()
            for column in (ratings.prompts["clip"], ratings.prompts["window"], ratings.person)
        )
        keys = []
        for numbers in ([_WHOLE_CLIP] * len(clips), windows):
            seen = zip(zip(clips, numbers, strict=True), people, strict=True)
            keys += sorted({key for key, who in seen if first_rater.setdefault(key, who) != who})
        return cls(tuple((str(clip), int(window)) for clip, window in keys))

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _row_of(self) -> dict[tuple[str, int], int]:
        return {key: row for row, key in enumerate(self.keys, start=1)}

    def rows(self, clip: str, window: int) -> tuple[int, int]:
        return self._row_of.get((clip, _WHOLE_CLIP), 0), self._row_of.get((clip, window), 0)

    def rows_of(self, prompts: pd.DataFrame) -> np.ndarray:
        """(prompts, 2)."""
        rows = map(self.rows, prompts["clip"].tolist(), prompts["window"].tolist())
        return np.array(list(rows), dtype=int).reshape(-1, 2)
