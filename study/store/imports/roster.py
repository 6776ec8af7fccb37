"""Everyone whom a study knows of, and what tells them apart from other studies' people.

A kiosk's visit has a random id, which means the same person everywhere. An imported name gives the
same id in every study, so such a person also has a random key, and the name is kept with its study.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from study.records import Deletion, DeletionReason, Visit, deletion_digest, derived_id, random_id
from study.store import Store
from study.store.imports.records import Alias
from study.store.pseudonyms import known_keys, pseudonym, study_tag, tag_of

NAMELESS = "t"  # Starts the id of the person who stands for a table that names nobody.


class Name(NamedTuple):
    """An imported name: the tag of its study, and the `deletion_digest` of the id that it gives."""

    study: str
    digest: str


@dataclass(eq=False)
class Person:
    """Somebody whom the study holds (`visit`), has deleted (`deletion`), or held once (neither).

    `digest` is the `deletion_digest` of their `id` here, which is forgotten once they are deleted.
    Somebody whom version 1 imported has a name, but no key until they travel.
    """

    digest: str
    id: str | None
    visit: Visit | None = None
    deletion: Deletion | None = None
    keys: set[str] = field(default_factory=set)
    names: set[Name] = field(default_factory=set)

    @property
    def handle(self) -> str:
        """What a table calls them, in whichever study it is imported."""
        if self.id and self.id.startswith(NAMELESS):
            return NAMELESS
        return min((name.digest for name in self.names), default=self.digest)

    def digests_in(self, study: str) -> set[str]:
        """The digests of the ids that they may have in the study with this tag."""
        named = {name.digest for name in self.names if name.study == study}
        return named | {self.digest} if named or not self.names else self.keys


class Roster:
    """A study's people. What is changed in it is stored by `save`."""

    def __init__(self, store: Store) -> None:
        self.tag = study_tag(store)
        self.people: dict[str, Person] = {}
        self._by_key: dict[str, list[Person]] = defaultdict(list)
        self._by_name: dict[str, list[Person]] = defaultdict(list)
        self._changed: dict[str, Person] = {}
        for alias in store.records(Alias):
            person = self._at(alias.person, alias.visit)
            self._index(person, [alias.key], [Name(alias.study, alias.name)])
        for visit in store.visits():
            person = self._at(deletion_digest(visit.id), visit.id)
            person.visit = visit
            if not person.names:
                named = is_named_id(visit.id, visit.started_at)
                self._assume(person, named=named, random=not named)
        for digest, deletion in store.deletions().items():
            person = self._at(digest, None)
            person.deletion = deletion
            if not person.names:  # A digest does not show which kind of id it was made from.
                withdrawn = deletion.reason == DeletionReason.WITHDRAWN
                self._assume(person, named=not withdrawn, random=True)

    def recall(self, visits: Iterable[Visit]) -> None:
        """Add the kiosk's visits that only a backup still holds."""
        for visit in visits:
            digest = deletion_digest(visit.id)
            if digest not in self.people and not is_named_id(visit.id, visit.started_at):
                self._assume(self._at(digest, visit.id), named=False, random=True)

    def of(self, visit: str) -> Person:
        return self.people[deletion_digest(visit)]

    def is_own(self, person: Person) -> bool:
        """Whether a name in this study's tables can mean them."""
        return not person.names or any(name.study == self.tag for name in person.names)

    def identities(self) -> dict[str, dict[str, object]]:
        """By visit, the keys and names of the imported people, for an export to carry."""
        return {
            person.visit.id: {"keys": sorted(person.keys), "names": sorted(person.names)}
            for person in self.people.values()
            if person.visit and person.names
        }

    def sharing_a_key(self, other: Person) -> list[Person]:
        """Those who are certainly the same person as somebody in another roster."""
        # Two deleted people's ids may be equal merely because their names were.
        doubtful = {name.digest for name in other.names}
        found = (
            person
            for key in sorted(other.keys)
            for person in self._by_key.get(key, ())
            if not (person.names and key in doubtful)
        )
        return list(dict.fromkeys(found))

    def named(self, names: Iterable[Name], *, in_any_study: bool = False) -> list[Person]:
        found = (
            person
            for name in sorted(names)
            for person in self._by_name.get(name.digest, ())
            if in_any_study or name in person.names
        )
        return list(dict.fromkeys(found))

    def admit(self, wanted_id: str | None, keys: Iterable[str], names: Iterable[Name]) -> Person:
        """Add somebody new, under the wanted id unless that is or was somebody else's."""
        visit = wanted_id or random_id()
        if deletion_digest(visit) in self.people:
            visit = NAMELESS + random_id()[1:] if visit.startswith(NAMELESS) else random_id()
        person = self._at(deletion_digest(visit), visit)
        self.learn(person, keys, names)
        return person

    def admit_deleted(self, other: Person) -> Person:
        """Add somebody whom another study has deleted, and this one never knew."""
        if self.is_own(other) and other.digest not in self.people:
            person = self._at(other.digest, None)
            self.learn(person, other.keys, other.names)
            return person
        return self.admit(None, other.keys, other.names)

    def learn(self, person: Person, keys: Iterable[str] = (), names: Iterable[Name] = ()) -> None:
        """Note that these keys and names are the person's too."""
        self._index(person, keys, names)
        self._changed[person.digest] = person

    def save(self, store: Store) -> None:
        aliases = []
        for person in self._changed.values():
            if person.names and not person.keys:
                self._index(person, [random_id()], [])
            visit = None if person.deletion else person.id
            aliases += [
                Alias(
                    id=derived_id(person.digest, key, *name),
                    person=person.digest,
                    visit=visit,
                    key=key,
                    study=name.study,
                    name=name.digest,
                )
                for key in sorted(person.keys)
                for name in sorted(person.names)
            ]
        store.add_all(aliases)
        self._changed.clear()

    def _at(self, digest: str, visit: str | None) -> Person:
        if digest not in self.people:
            self.people[digest] = Person(digest, visit)
        return self.people[digest]

    def _assume(self, person: Person, *, named: bool, random: bool) -> None:
        self._index(person, [person.digest] * random, [Name(self.tag, person.digest)] * named)

    def _index(self, person: Person, keys: Iterable[str], names: Iterable[Name]) -> None:
        for key in set(keys) - person.keys:
            person.keys.add(key)
            self._by_key[key].append(person)
        for name in set(names) - person.names:
            person.names.add(name)
            self._by_name[name.digest].append(person)


def is_named_id(visit: str, started_at: str | None) -> bool:
    """Whether a table gave the id. CHARM's people have derived ids too, but also times."""
    return visit.startswith(("d", NAMELESS)) and started_at is None


def published_people(store: Store, roster: Roster) -> dict[str, Person]:
    """Our people, by each id that an export for publication may have given them."""
    return {
        pseudonym(key, digest): person
        for key in known_keys(store)
        for tag in [tag_of(key)]
        for person in roster.people.values()
        for digest in person.digests_in(tag)
    }
