"""What every CHARM model learns from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

VALUES = np.arange(-2, 3)
NO_ANSWER = -1


@dataclass(frozen=True)
class Question:
    """One item. `scale` groups the items that measure one thing: a domain, or a trait within it."""

    name: str
    domain: str
    scale: str
    reversed: bool = False
    text: str = ""


@dataclass(frozen=True)
class Ratings:
    """Every window that people watched, each person's together and in the order watched.

    prompts: `participant`, `task`, `clip`, `window`, `value` and `delay_s` (NaN where there is
        none), `reward` (summed over the window), `missed` (the prompt timed out) and `counted`.
        A row that is not counted, such as a short window, is only history for the rows after it.
    scenes: for the same rows, the measures of `scenes.Scene`; NaN or absent where unknown.
    answers: participants × the names of `questions`, as given; NaN where skipped or not asked.
    """

    prompts: pd.DataFrame
    scenes: pd.DataFrame
    answers: pd.DataFrame = field(default_factory=pd.DataFrame)
    questions: tuple[Question, ...] = ()

    def __len__(self) -> int:
        return len(self.prompts)

    @cached_property
    def people(self) -> pd.Index:
        return pd.Index(self.prompts["participant"].unique())

    @cached_property
    def person(self) -> np.ndarray:
        """Each row's place in `people`."""
        return self.people.get_indexer(pd.Index(self.prompts["participant"]))

    @cached_property
    def clip(self) -> np.ndarray:
        """For each row, a number that stands for its clip."""
        return pd.factorize(self.prompts["clip"])[0]

    @cached_property
    def classes(self) -> np.ndarray:
        """Each row's place in `VALUES`, or `NO_ANSWER`."""
        return (self.prompts["value"] - VALUES[0]).fillna(NO_ANSWER).to_numpy(dtype=int)

    @cached_property
    def previous_classes(self) -> np.ndarray:
        """The class of the person's latest answer before each row, or `NO_ANSWER`."""
        return self.latest_among(np.ones(len(self), dtype=bool))

    def latest_among(self, rows: np.ndarray) -> np.ndarray:
        """As `previous_classes`, if the only answers were those in this mask."""
        answers = np.where(rows & (self.classes != NO_ANSWER), np.arange(len(self)), -1)
        latest = np.maximum.accumulate(np.append(-1, answers))[:-1]
        theirs = (latest >= 0) & (self.person[latest] == self.person)
        return np.where(theirs, self.classes[latest], NO_ANSWER)

    @cached_property
    def rated(self) -> np.ndarray:
        """Which rows are the ratings that models are fitted to and scored on."""
        return self.prompts["counted"].to_numpy(dtype=bool) & (self.classes != NO_ANSWER)

    @cached_property
    def starts_rollout(self) -> np.ndarray:
        """Which rows are the first that a person saw of a rollout."""
        person, clip, window = (
            np.diff(numbers, prepend=-1)
            for numbers in (self.person, self.clip, self.prompts["window"].to_numpy())
        )
        return (person != 0) | (clip != 0) | (window <= 0)

    @cached_property
    def questionnaires(self) -> np.ndarray:
        """(people, questions)."""
        names = [question.name for question in self.questions]
        return self.answers.reindex(index=self.people, columns=names).to_numpy(dtype=float)

    @property
    def delays_s(self) -> np.ndarray:
        return self.prompts["delay_s"].to_numpy(dtype=float)

    @property
    def tasks(self) -> np.ndarray:
        return self.prompts["task"].to_numpy()

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """Of each value in this mask of ratings, plus half a rating so that none is impossible."""
        counts = np.bincount(self.classes[rows], minlength=len(VALUES)) + 0.5
        return counts / counts.sum()

    def take(self, rows: np.ndarray) -> "Ratings":
        """Only the rows of this mask."""
        return replace(
            self,
            prompts=self.prompts[rows].reset_index(drop=True),
            scenes=self.scenes[rows].reset_index(drop=True),
        )

    def of_people(self, rows: np.ndarray) -> tuple["Ratings", np.ndarray]:
        """All rows of the people who have one in this mask, and the mask among those."""
        theirs = np.isin(self.person, self.person[rows])
        return self if theirs.all() else self.take(theirs), rows[theirs]

    def showing_only(self, rows: np.ndarray) -> "Ratings":
        """For training: answers outside the mask are gone, even as history."""
        kept, rows = self.of_people(rows)
        prompts = kept.prompts.assign(
            value=kept.prompts["value"].where(rows),
            delay_s=kept.prompts["delay_s"].where(rows),
            missed=kept.prompts["missed"] & rows,
            counted=kept.prompts["counted"] & rows,
        )
        return replace(kept, prompts=prompts)

    def sample_people(self, most_ratings: int, rng: np.random.Generator) -> "Ratings":
        """Whole people, at random, until they hold `most_ratings`; at least ten of them."""
        order = rng.permutation(len(self.people))
        held = np.cumsum(np.bincount(self.person, self.rated)[order])
        kept = order[: max(int(np.searchsorted(held, most_ratings, side="right")), 10)]
        return self if len(kept) == len(order) else self.take(np.isin(self.person, kept))
