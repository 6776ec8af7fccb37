"""Real studies beside a plain model of what each should hold, and the things done to both.

Every answer is a rating whose delay no other has. A person is a kiosk's visit, or a name in one
study and its copies. Each operation takes arbitrary numbers, and picks with them from what exists.
"""

import shutil
import struct
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count

import pytest

from study.check import check
from study.clips.clip import Clip
from study.folder import Study
from study.records import Source, TrialStatus, Visit, VisitStatus, deletion_code
from study.store.backups import back_up, restore
from study.store.erasure import delete, delete_by_code
from study.store.imports.history import held_imports, undo_import
from study.store.merge import Deletions, MergeQuestionError, Namesakes, merge
from study.tables.importing.importing import import_table
from study.tables.importing.storing.overlap import OverlapError, Relation
from study.trials.ratings import Rating

NAMES = ("Adaeze", "Bohumil", "Cyprian", "Dagfinn", "Eudoxia", "Fridtjof")
MOST_FOLDERS = 4
BACKUPS_KEPT = 2
ITS_BACKUP = "the backup that the operation makes"


@dataclass(frozen=True)
class Batch:
    """The rows that one import added, as (name, delay). `earlier` is what the file held before."""

    study: int
    file: str
    rows: tuple
    earlier: "Batch | None" = None

    @property
    def first(self):
        return self.earlier.first if self.earlier else self

    @property
    def whole(self):
        return (self.earlier.whole if self.earlier else ()) + self.rows


@dataclass
class Held:
    """What one file of answers should hold."""

    answers: dict = field(default_factory=dict)  # Delay: (person, batch or None).
    undone: dict = field(default_factory=dict)  # (batch, person): the backup made for it, or None.

    @property
    def people(self):
        return list(dict.fromkeys(person for person, _ in self.answers.values()))

    @property
    def batches(self):
        return list(dict.fromkeys(batch for _, batch in self.answers.values() if batch))

    def drop(self, deleted):
        self.answers = {
            delay: (person, batch)
            for delay, (person, batch) in self.answers.items()
            if person not in deleted and (batch, person) not in self.undone
        }

    def undo(self, batches):
        for person, batch in self.answers.values():
            if batch in batches:
                self.undone[batch, person] = ITS_BACKUP


@dataclass
class Folder:
    """A real study, and the model of it."""

    real: Study
    study: int
    held: Held = field(default_factory=Held)
    deleted: dict = field(default_factory=dict)  # Person: whether they withdrew.
    erased_ids: set = field(default_factory=set)
    backups: dict = field(default_factory=dict)  # File name: Held.

    @property
    def people_anywhere(self):
        return {p for held in (self.held, *self.backups.values()) for p in held.people}


class World:
    """Two separate studies, and the copies that are made of them."""

    def __init__(self, scratch, templates):
        self.scratch, self.numbers, self.bytes_of, self.codes = scratch, count(1), {}, {}
        self.folders = [
            Folder(Study(shutil.copytree(template, scratch / f"study-{n}")), n)
            for n, template in enumerate(templates)
        ]
        self.copy(0)

    @staticmethod
    def templates(scratch):
        studies = [Study.create(scratch / name) for name in ("one", "other")]
        for study in studies:
            study.change_settings({"kiosk.backups_kept": BACKUPS_KEPT})
            for clip in sorted(study.clips_folder.iterdir())[1:]:
                shutil.rmtree(clip)
        return [study.folder for study in studies]

    def visit(self, where):
        folder, delays = pick(self.folders, where), [self._delay(), self._delay()]
        visit = Visit(source=Source.KIOSK, status=VisitStatus.COMPLETED, code=deletion_code())
        self.codes[visit.id] = visit.code
        self.bytes_of[visit.id] = [visit.id.encode(), visit.code.encode(), *map(stored, delays)]
        rated = {"clip": "a", "start": 0, "stop": 1, "value": 1, "status": TrialStatus.ANSWERED}

        def add():
            with folder.real.open_store() as store, store.transaction():
                store.add_clip(Clip("a", "stack", "scripted", 1, id="a"))
                store.add(visit)
                for place, delay in enumerate(delays):
                    store.add(
                        Rating(visit=visit.id, position=place, window=0, delay_s=delay, **rated)
                    )

        after = deepcopy(folder.held)
        after.answers |= dict.fromkeys(delays, (visit.id, None))
        self._do("visit", folder, add, after)

    def import_new(self, where, who, corrects):
        folder, after = pick(self.folders, where), deepcopy(pick(self.folders, where).held)
        names = {pick(NAMES, who), pick(NAMES, who // 7)}
        batch = self._batch(folder, names, f"{'-'.join(sorted(names))}-{next(self.numbers)}.csv")
        people = {(folder.study, name) for name in names} - folder.deleted.keys()
        met = [b for person, b in after.answers.values() if person in people]
        relation = Relation()
        if met:
            with pytest.raises(OverlapError):
                self._import(folder, batch, relation)
            relation = Relation(append=True)
        if met and corrects:
            relation = Relation(replace_import=self._number(folder, met[0]))
            after.undo([b for b in after.batches if b.first == met[0].first])
        after.answers |= answers_of(batch)
        name = "replace" if relation.corrects else "import"
        self._do(name, folder, lambda: self._import(folder, batch, relation), after)

    def import_again(self, where, which, grows):
        """A file that the study holds all of, but for deleted people, perhaps with more rows."""
        folder, after = pick(self.folders, where), deepcopy(pick(self.folders, where).held)

        def is_whole(batch):
            ours = {d for d, (_, b) in after.answers.items() if b and b.first == batch.first}
            return ours == {d for n, d in batch.whole if (batch.study, n) not in folder.deleted}

        whole = [b for b in after.batches if b.study == folder.study and is_whole(b)]
        if batch := pick(whole, which):
            if grows:
                batch = self._batch(folder, {pick(NAMES, which)}, batch.file, batch)
                after.answers |= answers_of(batch)
            self._do("import", folder, lambda: self._import(folder, batch, Relation()), after)

    def undo(self, where, which):
        folder, after = pick(self.folders, where), deepcopy(pick(self.folders, where).held)
        if batch := pick(after.batches, which):
            number = self._number(folder, batch)
            after.undo([batch])
            self._do("undo", folder, lambda: undo_import(folder.real, number), after)

    def delete(self, where, who, withdraws):
        folder = pick(self.folders, where)
        if not (person := pick(folder.held.people, who)):
            return
        delay = next(d for d, (p, _) in folder.held.answers.items() if p == person)
        visit, code = real_answers(folder.real)[delay], withdraws and self.codes.get(person)
        folder.erased_ids.add(visit)

        def erase():
            return delete_by_code(folder.real, code) if code else delete(folder.real, visit)

        self._do("delete", folder, erase, deepcopy(folder.held), {person: bool(code)})

    def back_up(self, where):
        folder = pick(self.folders, where)
        self._do("backup", folder, lambda: back_up(folder.real), deepcopy(folder.held))

    def restore(self, where, which):
        folder = pick(self.folders, where)
        if name := pick(sorted(folder.backups), which):
            after = deepcopy(folder.backups[name])
            since = {part: made for part, made in folder.held.undone.items() if made != name}
            after.undone = since | after.undone
            backup = folder.real.backups_folder / name
            self._do("restore", folder, lambda: restore(folder.real, backup), after)

    def copy(self, where):
        original = pick(self.folders, where)
        twin, place = deepcopy(original), self.scratch / f"copy-{next(self.numbers)}"
        twin.real = Study(shutil.copytree(original.real.folder, place))
        self.folders[MOST_FOLDERS - 1 :] = [twin]

    def merge(self, where, whence, applies):
        folder = pick(self.folders, where)
        other = pick([each for each in self.folders if each is not folder], whence)
        theirs = {p: w for p, w in other.deleted.items() if w or p not in folder.deleted}
        unasked = {person for person, withdrew in theirs.items() if not withdrew}
        if unasked & folder.people_anywhere - set(folder.held.people):
            for _ in range(BACKUPS_KEPT):  # Or the merge's own backup might push theirs out.
                self.back_up(where)
        at_risk = unasked & folder.people_anywhere
        if at_risk:

            def ask():
                with pytest.raises(MergeQuestionError) as stopped:
                    merge(folder.real, [other.real], namesakes=Namesakes.SAME)
                assert len(stopped.value.questions.deletions) == len(at_risk)

            self._do("asking", folder, ask, deepcopy(folder.held))
        reading = None if not at_risk else Deletions.APPLY if applies else Deletions.KEEP
        taken = {p: withdrew for p, withdrew in theirs.items() if applies or p not in at_risk}
        after = deepcopy(folder.held)
        after.answers = other.held.answers | after.answers
        after.undone = dict.fromkeys(other.held.undone) | after.undone

        def join():
            merge(folder.real, [other.real], namesakes=Namesakes.SAME, deletions=reading)

        self._do("merge", folder, join, after, taken)

    def perform(self, name, folder, action, outcomes):
        """A subclass may interrupt the action. `outcomes` are the answers before and after."""
        action()

    def _do(self, name, folder, action, after, deleted=None):
        deleted = folder.deleted | (deleted or {})
        after.drop(deleted)
        self.perform(name, folder, action, (folder.held.answers, after.answers))
        files = [path.name for path in folder.real.backup_files() if path.name[0].isdigit()]
        new = [file for file in files if file not in folder.backups]
        folder.backups = {file: folder.backups.get(file, folder.held) for file in files}
        for part, backup in after.undone.items():
            after.undone[part] = new[-1] if backup == ITS_BACKUP else backup
        folder.held, folder.deleted = after, deleted
        for held in folder.backups.values():
            held.drop(deleted)
        self._verify(folder, seeks_bytes=name in ("delete", "merge", "restore", "import"))

    def _verify(self, folder, seeks_bytes):
        real = real_answers(folder.real)
        assert real.keys() == folder.held.answers.keys(), "an answer is lost, or has come back"
        pairs = {(real[delay], person) for delay, (person, _) in folder.held.answers.items()}
        with folder.real.read_store() as store:
            visits = store.count(Visit)
        assert len(pairs) == len(folder.held.people) == visits, "people are joined or split"
        assert len({visit for visit, _ in pairs}) == visits
        if seeks_bytes and folder.deleted:
            files = (p for p in folder.real.folder.rglob("*") if "clips" not in p.parts)
            content = b"".join(path.read_bytes() for path in files if path.is_file())
            namesakes = {p[1] for p in folder.people_anywhere if isinstance(p, tuple)}
            traces = [visit.encode() for visit in folder.erased_ids]
            for person in folder.deleted:
                traces += self.bytes_of[person]
                if isinstance(person, tuple) and person[1] not in namesakes:
                    traces.append(person[1].encode())
            assert [trace for trace in traces if trace in content] == []

    def problems(self):
        """What `atrium check` finds wrong with the answers."""
        found = (problem for each in self.folders for problem in check(each.real).problems)
        return [problem for problem in map(str, found) if "sqlite" in problem]

    def _delay(self):
        return 1 + next(self.numbers) / 1009

    def _batch(self, folder, names, file, earlier=None):
        rows = tuple((name, self._delay()) for name in sorted(names) * 2)
        for name, delay in rows:
            self.bytes_of.setdefault((folder.study, name), []).append(stored(delay))
        return Batch(folder.study, file, rows, earlier)

    def _import(self, folder, batch, relation):
        lines = (f"{name},1,{delay!r}\n" for name, delay in batch.whole)
        (self.scratch / batch.file).write_text("participant,value,delay_s\n" + "".join(lines))
        import_table("ratings", self.scratch / batch.file, folder.real.folder, relation=relation)

    def _number(self, folder, batch):
        delay = next(d for d, (_, b) in folder.held.answers.items() if b == batch)
        with folder.real.read_store() as store:
            ((row,),) = store.rows(Rating, ["id"], delay_s=delay)
            imports = held_imports(store)
        return next(i.number for i in imports if any(row.startswith(p.id) for p in i.parts))


def pick(among, number):
    return among[number % len(among)] if among else None


def stored(delay):
    """The bytes in which SQLite keeps it."""
    return struct.pack(">d", delay)


def answers_of(batch):
    return {delay: ((batch.study, name), batch) for name, delay in batch.rows}


def real_answers(study):
    """Each answer's visit, by its delay."""
    with study.read_store() as store:
        rows = store.rows(Rating, ["delay_s", "visit"])
    assert len(dict(rows)) == len(rows), "an answer is doubled"
    return dict(rows)
