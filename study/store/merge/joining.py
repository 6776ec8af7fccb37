"""A merge from start to end: all of the others' answers come in, or none."""

from collections.abc import Sequence
from dataclasses import dataclass

from study.derived import discard_fits
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.records import Response, Visit, deletion_digest
from study.store import Store
from study.store.backups import back_up
from study.store.erasure import scrub
from study.store.imports.roster import Roster, published_people
from study.store.imports.rows import ANSWER_KINDS, keep_planted_truth
from study.store.locks import room_to_write
from study.store.merge.arrival import MergeCounts, bring_rows
from study.store.merge.clashes import find_clashes
from study.store.merge.deletions import described, has_withdrawn, take_deletions
from study.store.merge.holdings import MergeSide
from study.store.merge.matching import Matching
from study.store.merge.questions import Deletions, MergeQuestionError, Namesakes, Questions
from study.store.pseudonyms import adopt_keys, is_pseudonym
from study.store.store import PLANTED_TRUTH
from study.trials import TRIAL_KINDS


@dataclass(frozen=True)
class Merged:
    """What a merge did.

    `answers` counts the new rows of each kind of trial, and of `responses`. `deleted` and `kept`
    count people here whom the other side had deleted, and `stayed_out` people there who had been
    deleted here. `undone` counts answers of imports that were undone or replaced there. `clashes`
    says what differed, and names any damaged file that had to go with a deleted visit.
    """

    participants: int
    answers: dict[str, int]
    deleted: int
    kept: int
    stayed_out: int
    undone: int
    clashes: list[str]

    def __str__(self) -> str:
        *first, last = [
            counted(self.participants, "participant"),
            *(counted(self.answers[kind.name], kind.noun) for kind in TRIAL_KINDS),
            counted(self.answers[Response.table], "questionnaire answer"),
        ]
        remarks = (
            (self.deleted, "participant", "Deleted {} whom the other side had deleted."),
            (self.kept, "participant", "Kept {} whom the other side had deleted."),
            (self.stayed_out, "participant", "Left out {} whom this study had deleted."),
            (self.undone, "answer", "Removed {} that the other side had undone or replaced."),
        )
        said = [text.format(counted(number, noun)) for number, noun, text in remarks if number]
        return "\n".join([f"Added {', '.join(first)} and {last}.", *said, *self.clashes])


def merge(
    study: Study,
    others: Sequence[Study],
    *,
    namesakes: Namesakes | None = None,
    deletions: Deletions | None = None,
) -> Merged:
    """Bring in the others' answers, after a backup. The others are only read.

    Raises `MergeQuestionError`, having changed nothing, where a reading is needed and not given.
    """
    rows = sum(map(_sound_rows, others))
    tally, questions, clashes = MergeCounts(), Questions(), []
    with study.open_store() as store, room_to_write(study, rows):
        back_up(study)
        with store.transaction():
            rosters = []
            for other in others:
                with other.read_store() as source, source.transaction(write=False):
                    _refuse_published_people(study, store, other, source)
                    clashes += find_clashes(study, store, other, source)
                    rosters.append(_join(source, store, namesakes, questions, tally))
            # Last, so that one source's deletions never keep another's answers out unasked.
            spared = _take_other_deletions(study, store, rosters, deletions, tally)
            if deletions is None:
                questions.deletions = [described(store, visit) for visit in spared]
            if questions:
                raise MergeQuestionError(questions)
    if tally.undone or any(tally.added.values()):
        discard_fits(study)
    clashes += str(scrub(study)).strip().splitlines()
    if tally.contradicted:
        clashes.append(
            f"Left out {counted(tally.contradicted, 'questionnaire answer')}, since the "
            "participant has another answer to that item here."
        )
    answers = {name: tally.added[name] for name in ANSWER_KINDS}
    counts = tally.deleted, len(spared), tally.stayed_out, tally.undone
    return Merged(tally.added[Visit.table], answers, *counts, clashes)


def _sound_rows(other: Study) -> int:
    with other.read_store() as source:
        source.enlarge_cache()
        if damage := source.damage():
            raise StudyError(f"{other.store_file}: damaged: {damage[0]}")
        return sum(source.count(kind) for kind in ANSWER_KINDS.values())


def _refuse_published_people(study: Study, store: Store, other: Study, source: Store) -> None:
    """A study that was made from an export for publication holds the same people under new ids."""
    for own, original, made, copy in ((study, store, other, source), (other, source, study, store)):
        public = set(filter(is_pseudonym, copy.keys(Visit)))
        if public and (twice := public & published_people(original, Roster(original)).keys()):
            raise StudyError(
                f"{made.folder}: holds {counted(len(twice), 'participant')} from an export for "
                f"publication of {own.folder}, whom a merge would count twice. Nothing was "
                f"merged. Export {made.folder} and import its tables into {own.folder}, which "
                "adds only the other people."
            )


def _join(
    source: Store,
    store: Store,
    namesakes: Namesakes | None,
    questions: Questions,
    tally: MergeCounts,
) -> Roster:
    """Take one source's withdrawals and rows, and give its people."""
    there = MergeSide(source)
    if source.count(Visit):
        store.require_kind(simulated=source.is_simulated())
        keep_planted_truth(store, source.note(PLANTED_TRUTH))
    adopt_keys(store, source)
    withdrawn = list(filter(has_withdrawn, there.roster.people.values()))
    tally.deleted += take_deletions(store, there.roster, withdrawn, {})[0]
    here = MergeSide(store)
    bring_rows(source, store, here, there, Matching(here, there, namesakes, questions), tally)
    return there.roster


def _take_other_deletions(
    study: Study, store: Store, rosters: list[Roster], reading: Deletions | None, tally: MergeCounts
) -> list[Visit]:
    """Returns the visits that were spared."""
    ours = store.deletions()
    deleted = [
        [
            person
            for person in roster.people.values()
            if person.deletion and not has_withdrawn(person)
        ]
        for roster in rosters
    ]
    held: dict[str, Visit] = {}
    visits = [*study.ask_every_copy(Store.visits), *store.visits()] if any(deleted) else []
    if reading != Deletions.APPLY:
        held = {key: visit for visit in visits if (key := deletion_digest(visit.id)) not in ours}
    spared: dict[str, Visit] = {}
    for roster, people in zip(rosters, deleted, strict=True):
        erased, kept = take_deletions(store, roster, people, held, visits)
        tally.deleted += erased
        spared |= {visit.id: visit for visit in kept}
    return list(spared.values())
