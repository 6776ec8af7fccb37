"""Finding what is wrong with a study before a participant does."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from study.clips.clip import DESCRIPTION_FILE, Clip, clip_folders, read_clip
from study.clips.playback import verify
from study.design.wording import read_wording
from study.errors import StudyError
from study.folder import Study
from study.protocol.segments import clips_in_any_condition, require_enough
from study.store.erasure import awaits_erasure


@dataclass
class Checked:
    """`ratings` and `comparisons` count the answered ones, practice included."""

    participants: int = 0
    ratings: int = 0
    comparisons: int = 0
    simulated: bool = False
    clips: list[Clip] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        who = "simulated participants" if self.simulated else "participants"
        counts = (
            f"{self.participants} {who}, {self.ratings} ratings, {self.comparisons} comparisons "
            f"and {len(self.clips)} clips."
        )
        return "\n".join([counts, *(self.problems or ["No problems."])])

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
    for folder in sorted(set(study.clips_folder.glob("[!.]*")) - set(described)):
        if folder.is_dir() or folder.suffix.lower() in (".mp4", ".mov", ".mkv", ".avi", ".webm"):
            checked.problems.append(
                f"{folder}: not shown, since a clip is a folder with a {DESCRIPTION_FILE}. "
                "`atrium clips add` makes one from a video."
            )
    with checked.noting():
        require_enough(checked.clips, study.settings(), study.settings_file)
    with checked.noting():
        design, tasks = study.design(), {clip.task for clip in checked.clips}
        design.require_tasks(tasks, study.folder)
        shown = clips_in_any_condition(checked.clips, design.settings)
        design.require_translations({clip.task for clip in shown}, study.folder)
    with checked.noting():
        _check_store(study, checked)
    return checked


def _check_store(study: Study, checked: Checked) -> None:
    with study.open_store() as store, store.transaction(write=False):
        checked.problems += [f"{store.path}: damaged: {fault}" for fault in store.damage()]
        checked.participants = store.scalar("SELECT count(*) FROM visits")
        checked.ratings = store.scalar("SELECT count(value) FROM ratings")
        checked.comparisons = store.scalar(
            "SELECT coalesce(sum(count), 0) FROM comparisons WHERE outcome IS NOT NULL"
        )
        checked.simulated = store.is_simulated()
        shown = {clip.id for clip in checked.clips}
        checked.clips += [clip for clip in store.clips() if clip.id not in shown]
        if awaits_erasure(store):
            checked.problems.append(
                f"{store.path}: deleted answers left traces. `atrium delete STUDY` erases them."
            )
