"""The open study as the window shows it, read again only where something has changed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from app.analysis.findings import Finding
from app.analysis.visits import VisitRow, visit_findings, visit_rows
from study.clips.clip import Clip, clip_folders, read_clip
from study.errors import StudyError
from study.folder import Study
from study.records import Refusal, StoredClip
from study.store import Store
from study.store.erasure import UNFINISHED
from study.store.locks import has_stranded_visits
from study.store.relabellings import relabelled
from study.store.summaries import tasks_with_trials

Stamp = tuple[tuple[object, ...], ...]


@dataclass(frozen=True)
class Snapshot:
    """The open study at one moment, as the window shows it.

    `clips` are those with a video. `files` differs whenever an editable file has changed.

    `replays` pairs the id of a rollout imported with no video with the clip rendered from it.
    """

    visits: tuple[VisitRow, ...] = ()
    refusals: int = 0
    deletions: int = 0
    simulated: bool = False
    fits_repeats: bool = False
    tasks: tuple[str, ...] = ()
    store_problem: str = ""
    clips: tuple[Clip, ...] = ()
    replays: tuple[tuple[str, Clip], ...] = ()
    clip_problems: tuple[str, ...] = ()
    files: Stamp = ()


class _Watch:
    """A reader of one study, which keeps its last snapshot."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.snapshot = Snapshot()
        self._store: Store | None = None
        self._file_id = 0
        self._misleading = False
        self._revision: tuple[int, bool, int] | None = None
        self._clips: Stamp = ()
        self._as_added: list[Clip] = []

    def look(self) -> Snapshot:
        study = self.study
        files = _stamp(sorted(study.folder.glob("*.toml")))
        if files != self.snapshot.files:
            self.snapshot = replace(self.snapshot, files=files)
            with suppress(StudyError):  # The Study tab explains a mistake in the settings.
                settings = study.settings()
                fits_repeats = settings.analysis.include_repeat_visits
                self._misleading, self._revision = settings.debriefing.misleading, None
                self.snapshot = replace(self.snapshot, fits_repeats=fits_repeats)
        if (clips := _stamp(sorted(study.clips_folder.glob("[!.]*/*")))) != self._clips:
            self._clips = clips
            self._read_clips()
            self._close()  # The store is read again, to pair the new clips with its rollouts.
        try:
            self._read_store()
        except (StudyError, OSError) as error:
            self._close()
            self.snapshot = replace(self.snapshot, visits=(), store_problem=str(error))
        if (study.backups_folder / UNFINISHED).exists():
            self._close()  # A restore may be about to move the file, which Windows must find shut.
        return self.snapshot

    def _read_clips(self) -> None:
        clips, problems = [], []
        for folder in clip_folders(self.study.clips_folder):
            try:
                clips.append(read_clip(folder))
            except StudyError as error:
                problems.append(str(error))
        self._as_added = clips
        self._show_clips(clips)
        self.snapshot = replace(self.snapshot, clip_problems=tuple(problems))

    def _show_clips(self, clips: list[Clip]) -> None:
        if tuple(clips) != self.snapshot.clips:
            for clip in clips:
                _ = clip.stages  # Worked out here, they reach the window along with the clip.
            self.snapshot = replace(self.snapshot, clips=tuple(clips))

    def _read_store(self) -> None:
        path = self.study.store_file
        # A restore may have put another file in its place.
        if not path.exists() or path.stat().st_ino != self._file_id:
            self._close()
        if self._store and self._store.format_changed():
            self._close()
        if self._store is None:
            self._store, self._file_id = self.study.read_store(), path.stat().st_ino
            self._revision = None
        store = self._store
        stranded = has_stranded_visits(self.study, store)
        revision = (store.revision(), stranded, len(store.pending_withdrawals()))
        if revision == self._revision:
            return
        self._revision = revision
        with store.transaction(write=False):
            self._show_clips(relabelled(store, self._as_added))
            self.snapshot = replace(
                self.snapshot,
                visits=tuple(visit_rows(store, stranded=stranded, misleading=self._misleading)),
                refusals=store.count(Refusal),
                deletions=len(store.deletions()),
                simulated=store.is_simulated(),
                tasks=tuple(tasks_with_trials(store)),
                replays=tuple(self._replays(store)),
                store_problem="",
            )

    def _replays(self, store: Store) -> Iterator[tuple[str, Clip]]:
        filmed = {(clip.name, clip.task, clip.steps): clip for clip in self.snapshot.clips}
        for row in store.rows(StoredClip, ["id", "name", "task", "steps"], had_video=False):
            if clip := filmed.get(row[1:]):
                yield row[0], clip

    def _close(self) -> None:
        if self._store:
            self._store.close()
        self._store = None


@lru_cache(maxsize=1)
def _watch(folder: Path) -> _Watch:
    return _Watch(Study(folder))


def look(folder: Path, *, always: bool = False) -> Snapshot | None:
    """The study as it is, or None if that is what the last look gave."""
    watch = _watch(folder)
    before = watch.snapshot
    now = watch.look()
    return now if always or now != before else None


def open_visit(folder: Path, visit: str) -> list[Finding]:
    with Study(folder).read_store() as store:
        return visit_findings(store, visit)


def _stamp(paths: Iterable[Path]) -> Stamp:
    stamp = []
    for path in paths:
        try:
            status = path.stat()
        except OSError:
            continue
        stamp.append((str(path), status.st_mtime_ns, status.st_size))
    return tuple(stamp)
