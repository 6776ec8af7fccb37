"""A table that may be more answers or a correction, and the two ways to say which."""

from dataclasses import dataclass

from study.errors import StudyError
from study.plurals import counted

_MOST_LISTED = 10


@dataclass(frozen=True)
class Relation:
    """What the user says a table is to the study's answers. By default, they say nothing.

    `replace` corrects the one import that the table overlaps, and `replace_import` that number.
    """

    append: bool = False
    replace: bool = False
    replace_import: int | None = None

    def __post_init__(self) -> None:
        if self.append and self.corrects:
            raise StudyError("A table either adds answers or corrects some: append, or replace.")

    @property
    def corrects(self) -> bool:
        return self.replace or self.replace_import is not None


UNSAID = Relation()


@dataclass(frozen=True)
class Overlap:
    """Answers in the study that a table may repeat or correct.

    `number` is their import's, or None if they came from a kiosk or an export, and so cannot be
    replaced. Replacing would remove `answers`. `how` says in what the two overlap.
    """

    number: int | None
    title: str
    answers: int
    how: str

    def __str__(self) -> str:
        return f"{self.title}, with {counted(self.answers, 'answer')}: {self.how}"


class OverlapError(StudyError):
    """A table that overlaps the study's answers, and so was not stored."""

    def __init__(self, file: str, overlaps: tuple[Overlap, ...]) -> None:
        super().__init__(file, overlaps)
        self.file, self.overlaps = file, overlaps

    @property
    def replaceable(self) -> list[Overlap]:
        return [overlap for overlap in self.overlaps if overlap.number is not None]

    @property
    def description(self) -> str:
        """The overlaps, without the flags that settle them."""
        more = len(self.overlaps) - _MOST_LISTED
        lines = [*map(str, self.overlaps[:_MOST_LISTED]), *[f"and {more:,} more"] * (more > 0)]
        return "\n  ".join([f"{self.file}: overlaps answers that the study holds:", *lines])

    def __str__(self) -> str:
        correct = {
            0: " Only an imported table's answers can be replaced (--replace).",
            1: " If they correct that import, add --replace.",
        }.get(len(self.replaceable), " If they correct import N, add --replace-import N.")
        return f"{self.description}\nIf these are more answers, add --append.{correct}"
