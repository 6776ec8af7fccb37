"""Which of the other side's people are which of ours."""

import json
from collections import defaultdict
from collections.abc import Iterable

from study.plurals import counted
from study.records import Visit
from study.store.imports.records import ImportPart
from study.store.imports.roster import NAMELESS, Person
from study.store.merge.holdings import ImportedFile, MergeSide, SameFile, same_files
from study.store.merge.questions import Namesakes, Questions

Shares = dict[str, dict[str, list[ImportPart]]]  # By a person's digest, and then by kind.


class Matching:
    """Two sides' people, paired. It adds those who are new to `here.roster`.

    Two people are one if they share a key, or if they have one name in one study and the same
    imported rows. With one name and other rows, they are what `namesakes` says, or a question.
    `partners` has our person for each of theirs who is not deleted there, by the digest of theirs.
    """

    def __init__(
        self, here: MergeSide, there: MergeSide, namesakes: Namesakes | None, questions: Questions
    ) -> None:
        self._here, self._there = here, there
        self._namesakes, self._questions = namesakes, questions
        self.partners: dict[str, Person] = {}
        ours, theirs = here.files_unknown_to(there), there.files_unknown_to(here)
        files = list(same_files(ours, theirs, here, there))
        self._in_one_file = {pair for file in files for pair in self._people_of(file)}
        self._ours, self._theirs = _shares(here, ours), _shares(there, theirs)
        deleted = (person for person in there.roster.people.values() if person.deletion)
        self._taken = {own for person in deleted for own in here.roster.sharing_a_key(person)}
        people = [person for person in there.roster.people.values() if not person.deletion]
        for find in (here.roster.sharing_a_key, self._with_the_same_rows, self._by_name):
            for person in people:
                if person.digest not in self.partners and (found := find(person)):
                    self._pair(person, next((p for p in found if p.deletion), found[0]))
        # Each file that both imported, with each person's handle whose rows in it count once.
        self.same_files = [
            (file, name)
            for file in files
            for name, (our, their) in zip(file.names, self._people_of(file), strict=True)
            if self.partners[their.digest] is our
        ]
        if namesakes is None:
            self._ask_about_second_files()

    def _people_of(self, file: SameFile) -> list[tuple[Person, Person]]:
        return [
            (
                self._here.roster.of(file.ours.parts[name][0].visit),
                self._there.roster.of(file.theirs.parts[name][0].visit),
            )
            for name in file.names
        ]

    def _pair(self, person: Person, own: Person) -> None:
        self.partners[person.digest] = own
        self._taken.add(own)
        if not (person.keys <= own.keys and person.names <= own.names):
            self._here.roster.learn(own, person.keys, person.names)

    def _free(self, people: Iterable[Person]) -> list[Person]:
        return [own for own in people if own not in self._taken]

    def _has_the_rows(self, own: Person, person: Person) -> bool:
        return (own, person) in self._in_one_file or self._here.has_the_version_1_rows_of(
            own, self._there, person
        )

    def _with_the_same_rows(self, person: Person) -> list[Person]:
        studies = {name.study for name in person.names}
        return [
            own
            for own in self._free(self._alike(person))
            if studies & {name.study for name in own.names} and self._has_the_rows(own, person)
        ]

    def _alike(self, person: Person) -> list[Person]:
        """Those of any study with the person's name. Nobody names a grown table's one person."""
        alike = self._here.roster.named(person.names, in_any_study=True)
        if person.handle == NAMELESS:
            alike += [own for own, their in self._in_one_file if their is person]
        return alike

    def _by_name(self, person: Person) -> list[Person]:
        roster = self._here.roster
        if not person.visit:  # Undone there: only what version 1 imported needs passing on.
            passed_on = person.digest in self._there.version_1
            return [roster.admit(person.id, person.keys, person.names)] if passed_on else []
        namesakes = self._free(roster.named(person.names))
        if deleted := [own for own in namesakes if own.deletion]:
            return deleted
        present = [own for own in namesakes if own.visit]
        if not present and namesakes:
            return namesakes
        if present and not (self._rows(person, self._there) or self._rows(present[0], self._here)):
            return present
        doubtful = present or [
            own
            for own in self._free(self._alike(person))
            if own.visit and self._has_the_rows(own, person)
        ]
        if doubtful and self._namesakes == Namesakes.SAME:
            return doubtful
        if doubtful and self._namesakes is None:
            self._questions.namesakes.append(self._compared(doubtful[0], person))
        return [roster.admit(person.id, person.keys, person.names)]

    def _ask_about_second_files(self) -> None:
        """As when a table is imported, only named sessions show that answers are further ones."""
        repeated = {
            part.id
            for file, name in self.same_files
            for part in (*file.ours.parts[name], *file.theirs.parts[name])
        }
        for digest, own in self.partners.items():
            person = self._there.roster.people[digest]
            if own.visit and person.visit and self._differ(own, person, repeated):
                self._questions.imported_twice.append(self._compared(own, person))

    def _differ(self, own: Person, person: Person, repeated: set[str]) -> bool:
        our_old = self._here.version_1.get(own.digest, {})
        their_old = self._there.version_1.get(person.digest, {})
        our_new, their_new = self._ours.get(own.digest, {}), self._theirs.get(person.digest, {})
        for kind in {*our_old, *our_new} & {*their_old, *their_new}:
            old = our_old.get(kind, set()), their_old.get(kind, set())
            ours = _sessions(our_new.get(kind, []), repeated, unrecorded=old[0] - old[1])
            theirs = _sessions(their_new.get(kind, []), repeated, unrecorded=old[1] - old[0])
            if ours and theirs and ("" in ours | theirs or ours & theirs):
                return True
        return False

    def _rows(self, person: Person, side: MergeSide) -> int:
        """How many of the person's imported answers the other side may lack."""
        shares = (self._ours if side is self._here else self._theirs).get(person.digest, {})
        old = sum(map(len, side.version_1.get(person.digest, {}).values()))
        return old + sum(part.answers for parts in shares.values() for part in parts)

    def _compared(self, own: Person, person: Person) -> str:
        ours, theirs = self._rows(own, self._here), self._rows(person, self._there)
        same = ", and the same in both" * self._has_the_rows(own, person)
        assert own.visit
        return f"{visit_name(own.visit)}: {counted(ours, 'answer')} here, {theirs:,} there{same}"


def visit_name(visit: Visit) -> str:
    return visit.label or visit.id


def _shares(side: MergeSide, files: list[ImportedFile]) -> Shares:
    shares: Shares = defaultdict(lambda: defaultdict(list))
    for file in files:
        for parts in file.parts.values():
            shares[side.roster.of(parts[0].visit).digest][file.kind] += parts
    return shares


def _sessions(parts: list[ImportPart], repeated: set[str], unrecorded: set[str]) -> set[str]:
    named = {s for part in parts if part.id not in repeated for s in json.loads(part.sessions)}
    return named | ({""} if unrecorded else set())
