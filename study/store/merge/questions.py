"""What a merge cannot decide, and the answers that it can be given."""

from dataclasses import dataclass, field
from enum import StrEnum

from study.errors import StudyError
from study.plurals import counted

_MOST_LISTED = 20


class Namesakes(StrEnum):
    """Who two people are, if each side imported one under the same name."""

    SAME = "same"
    DIFFERENT = "different"

    @classmethod
    def from_flags(cls, same: bool, different: bool) -> "Namesakes | None":
        if same and different:
            raise StudyError("Give --same-people or --different-people, not both.")
        return cls.SAME if same else cls.DIFFERENT if different else None


class Deletions(StrEnum):
    """What becomes of people here whom the other side deleted, without their having withdrawn."""

    APPLY = "apply"
    KEEP = "keep"

    @classmethod
    def from_flags(cls, apply: bool, keep: bool) -> "Deletions | None":
        if apply and keep:
            raise StudyError("Give --apply-deletions or --keep-answers, not both.")
        return cls.APPLY if apply else cls.KEEP if keep else None


@dataclass
class Questions:
    """A line for each person whom a merge must ask about.

    `namesakes` may be one person or two. Those who are `imported_twice` are one person, with
    answers of one kind from two different files. `deletions` would be erased here.
    """

    namesakes: list[str] = field(default_factory=list)
    imported_twice: list[str] = field(default_factory=list)
    deletions: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.namesakes or self.imported_twice or self.deletions)

    @property
    def about_namesakes(self) -> str:
        return _listed("Each side imported its own answers under", "name", self.namesakes)

    @property
    def about_imported_twice(self) -> str:
        opening = "Each side imported different answers of one kind for"
        return _listed(opening, "participant", self.imported_twice)

    @property
    def about_deletions(self) -> str:
        opening = "The other side deleted, with no withdrawal on record,"
        return _listed(opening, "participant", self.deletions)


class MergeQuestionError(StudyError):
    """A merge that has two readings, and so changed nothing."""

    def __init__(self, questions: Questions) -> None:
        super().__init__(questions)
        self.questions = questions

    def __str__(self) -> str:
        asked, lines = self.questions, ["Nothing was merged."]
        if asked.namesakes:
            lines += [
                asked.about_namesakes,
                "Add --same-people to give each name both sides' answers, or --different-people to "
                "keep them apart.",
            ]
        if asked.imported_twice:
            lines += [
                asked.about_imported_twice,
                "Add --same-people to keep both sides' answers. If one file corrects the other, "
                "first undo the other's import.",
            ]
        if asked.deletions:
            lines += [
                asked.about_deletions,
                "Add --apply-deletions to erase them here too, backups included, or --keep-answers "
                "to keep them.",
            ]
        return "\n".join(lines)


def _listed(opening: str, noun: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] * (len(lines) > _MOST_LISTED)
    heading = f"{opening} {counted(len(lines), noun)}:"
    return "\n  ".join([heading, *lines[:_MOST_LISTED], *more]) if lines else ""
