"""Checking the clips that a kiosk is to show, at its start and whenever they change."""

import sys
import threading
import time
from contextlib import suppress

from app.kiosk.supervision.maintenance import log_event
from study.clips.clip import DESCRIPTION_FILE, VIDEO_FILE, clip_folders
from study.clips.playback import verify
from study.design.design import Design
from study.errors import StudyError
from study.folder import Study
from study.protocol import Setup

_SOUND_CLIPS = "sound_clips"
_POLL_S, _CLIPS_A_POLL = 1.0, 500


def prepare(study: Study, *, preview: bool, design: Design | None = None) -> Setup:
    """Raise a `StudyError` for whatever would spoil a visit. A clip is decoded whole only once."""
    for video in study.clips_folder.glob(f"[!.]*/{VIDEO_FILE}"):
        if not (description := video.with_name(DESCRIPTION_FILE)).exists():
            raise StudyError(f"{description}: missing. Put it back, or remove the clip's folder.")
    setup = Setup.read(study, design)
    if not preview:
        setup.design.require_translations({clip.task for clip in setup.clips}, study.folder)
    with study.open_store() as store:
        if not preview:
            store.require_kind(simulated=False)
        sound = set(store.note(_SOUND_CLIPS) or ())
        began = time.monotonic()
        for clip in setup.clips:
            if clip.id not in sound:
                if time.monotonic() - began > 1 and not design:
                    print(f"Checking the new clip {clip.name}…", file=sys.stderr)
                verify(clip)
        if not preview:
            store.set_note(_SOUND_CLIPS, [clip.id for clip in setup.clips])
    return setup


class ClipWatcher:
    """The thread that checks new clips, so that the screens need only take them up.

    `setup` is the latest that passed. Its design stays the one that the kiosk started with.
    """

    def __init__(self, study: Study, kiosk: str, setup: Setup) -> None:
        self._study, self._kiosk, self.setup = study, kiosk, setup
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        checked, complaint = self._files(), ""
        if len(checked) != len(self.setup.stamps):
            checked = {}  # One came or went while the kiosk was starting.
        # Very many clips are looked at less often.
        while not self._closing.wait(_POLL_S * max(1, len(checked) / _CLIPS_A_POLL)):
            if (files := self._files()) == checked:
                continue
            checked = files
            try:
                self._check()
            except (StudyError, OSError) as error:
                if str(error) != complaint:
                    complaint = str(error)
                    with suppress(OSError):  # The terminal may have been closed.
                        print(f"Warning: the kiosk keeps its old clips. {error}", file=sys.stderr)
                    log_event(self._study, self._kiosk, "new_clips_refused", complaint)

    def _files(self) -> dict[str, list[tuple[str, int]]]:
        """With their sizes, so that a folder which is still being copied is looked at again."""
        files = {}
        for folder in clip_folders(self._study.clips_folder):
            with suppress(OSError):
                files[folder.name] = sorted((f.name, f.stat().st_size) for f in folder.iterdir())
        return files

    def _check(self) -> None:
        setup = prepare(self._study, preview=False, design=self.setup.design)
        if setup.clips != self.setup.clips:
            with self._study.open_store() as store:
                for clip in setup.clips:
                    store.add_clip(clip)
            self.setup = setup
