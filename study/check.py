"""Finding what is wrong with a study before a participant does."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from study.clips.clip import DESCRIPTION_FILE, IMPORTED_ITEM, Clip, clip_folders, read_clip
from study.clips.playback import verify
from study.design.wording import read_wording
from study.errors import StudyError
from study.folder import Study
from study.plurals import counted
from study.protocol.segments import clips_in_any_condition, require_enough
from study.records import Visit
from study.store import Store, summaries
from study.store.database import RESTORE
from study.store.erasure import awaits_erasure
from study.trials import TRIAL_KINDS
from study.trials.comparisons import COMPARISONS

_MOST_NAMED = 5


@dataclass
class Checked:
    """What a check found. `answers` counts each kind of trial's, by name, practice included."""

    participants: int = 0
    answers: dict[str, int] = field(default_factory=lambda: {k.name: 0 for k in TRIAL_KINDS})
    simulated: bool = False
    clips: list[Clip] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = [
            counted(self.participants, "simulated " * self.simulated + "participant"),
            *(counted(self.answers[kind.name], kind.noun) for kind in TRIAL_KINDS),
        ]
        summary = f"{', '.join(counts)} and {counted(len(self.clips), 'clip')}."
        return "\n".join([summary, *(self.problems or ["No problems."])])

    @contextmanager
    def noting(self) -> Iterator[None]:
        """A fault in the block becomes a problem, and the check goes on."""
        try:
            yield
        except StudyError as error:
            if str(error) not in self.problems:
                self.problems.append(str(error))


def check(study: Study) -> Checked:
    """Every problem in the settings, the clips and the stored answers. Changes nothing."""
    checked = Checked()
    with checked.noting():
        study.questionnaire()
    with checked.noting():
        read_wording(study.wording_file)
    described = clip_folders(study.clips_folder)
    for folder in described:
        with checked.noting():
            checked.clips.append(clip := read_clip(folder))
            verify(clip)
    checked.clips = study.relabelled(checked.clips)
    for folder in sorted(set(study.clips_folder.glob("[!.]*")) - set(described)):
        if folder.is_dir() or folder.suffix.lower() in (".mp4", ".mov", ".mkv", ".avi", ".webm"):
            checked.problems.append(
                f"{folder}: not shown, since a clip is a folder with a {DESCRIPTION_FILE}. "
                "`atrium clips add` makes one from a video."
            )
    pairs_are_shown = False
    with checked.noting():
        pairs_are_shown = study.settings().comparisons.count > 0
        require_enough(checked.clips, study.settings(), study.settings_file)
    with checked.noting():
        design, tasks = study.design(), {clip.task for clip in checked.clips}
        checked.problems += [
            f"{study.questionnaire_file}: the page {page.id!r} is never shown: it follows rated "
            "clips, and nobody who would see it rates any. Raise ratings.rollouts, or give the "
            'page when = "end".'
            for page in design.pages_never_shown()
        ]
        design.require_tasks(tasks, study.folder)
        shown = clips_in_any_condition(checked.clips, design.settings)
        design.require_translations({clip.task for clip in shown}, study.folder)
    with checked.noting():
        _check_store(study, checked, pairs_are_shown=pairs_are_shown)
    return checked


def _check_store(study: Study, checked: Checked, *, pairs_are_shown: bool) -> None:
    with study.read_store() as store, store.transaction(write=False):
        if damage := store.damage():
            checked.problems += [f"{store.path}: damaged: {fault}. {RESTORE}" for fault in damage]
        checked.participants = store.count(Visit)
        checked.answers = {kind.name: summaries.answers(store, kind) for kind in TRIAL_KINDS}
        checked.simulated = store.is_simulated()
        shown = {clip.id for clip in checked.clips}
        checked.clips += [clip for clip in store.clips() if clip.id not in shown]
        checked.problems += _missing_features(store, checked.clips, pairs_are_shown)
        if store.withdrawn_visits():
            checked.problems.append(
                f"{store.path}: somebody withdrew while it could not be written. Nothing uses "
                "their answers, and `atrium delete STUDY` deletes them."
            )
        elif awaits_erasure(store):
            checked.problems.append(
                f"{store.path}: deleted answers left traces. `atrium delete STUDY` erases them."
            )


def _missing_features(store: Store, clips: list[Clip], pairs_are_shown: bool) -> list[str]:
    """One compared clip with no features keeps a fit from using those of all the others."""
    compared = summaries.clips_shown(store, COMPARISONS)
    only_items = bool(compared) and all(
        c.driver == IMPORTED_ITEM for c in clips if c.id in compared
    )
    if only_items:  # A study of imported tables, whose bundled clips were never compared.
        pairs_are_shown = False
    has_features = [
        (clip.name, _has_features(clip.read_step_bytes() or store.step_bytes(clip.id)))
        for clip in clips
        if clip.id in compared or (pairs_are_shown and clip.video)
    ]
    lacking = sorted(name for name, has in has_features if not has)
    if len(lacking) in (0, len(has_features)):
        return []
    more = f" and {len(lacking) - _MOST_NAMED} more" if len(lacking) > _MOST_NAMED else ""
    return [
        f"No table of features for {', '.join(lacking[:_MOST_NAMED])}{more}, though the other "
        "compared clips have one. A fit can use features only if every compared clip has them: "
        "add the table with `atrium clips add`, or remove the clip before it is shown."
    ]


def _has_features(packed: bytes | None) -> bool:
    # An archive's names are not compressed, and unpacking an import's 100,000 items is slow.
    return packed is not None and b"features/" in packed
