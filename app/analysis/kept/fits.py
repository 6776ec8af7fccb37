"""The files of kept fits. Each is JSON, with a seal that ties it to its inputs."""

import hmac
import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from app.analysis.kept.inputs import Inputs, digest_of
from study.clips.clip import Segment
from study.derived import AnswersGoneError, fits_folder, is_linked, writing_derived
from study.errors import StudyError
from study.folder import Study
from study.records import Visit
from study.system.files import is_writable

MOST_BYTES = 64 * 2**20
MOST_FILES = 64
T = TypeVar("T")


@dataclass
class KeptFits:
    """What is kept, or is to be kept, of fits to the study as it was when `inputs` were read.

    `unread` names the inputs that these fits do not depend on. Nothing here fails: a file that is
    missing, damaged or from elsewhere is no fit, and one that cannot be written is not kept.
    """

    study: Study
    inputs: Inputs
    unread: Collection[str] = ()
    has_changed: bool = False

    def load(self, name: str, options: object, kind: type[T]) -> T | None:
        """`options` are whatever else the fit depends on, as JSON would hold them."""
        path = self._path(name, options)
        with suppress(OSError, ValueError):  # Which pydantic's ValidationError is.
            if path.is_file() and path.stat().st_size <= MOST_BYTES:
                seal, _, content = path.read_bytes().partition(b"\n")
                if seal == self._seal(path, content):
                    return _adapter(kind).validate_json(content)
        return None

    def save(self, name: str, options: object, value: object) -> None:
        """Keep dataclasses, arrays and JSON's own types, unless the study has changed since."""
        path, study = self._path(name, options), self.study
        with suppress(AnswersGoneError, StudyError, OSError):
            if self.has_changed or not is_writable(study.folder) or is_linked(study):
                return
            content = json.dumps(value, default=_plain, separators=(",", ":")).encode()
            with writing_derived(study, path.parent, self.are_current):
                path.unlink(missing_ok=True)
                # The seal shows up a file that is half written, so it needs no draft.
                with path.open("xb") as file:
                    file.write(self._seal(path, content) + b"\n" + content)
                self._prune()

    def are_current(self) -> bool:
        """Whether all that these fits read is still as it was."""
        if not self.has_changed:
            then, now = self.inputs, Inputs.read(self.study)
            self.has_changed = then.settings_saved != now.settings_saved or (
                then.key(self.unread) != now.key(self.unread)
            )
        return not self.has_changed

    @property
    def _prefix(self) -> str:
        """Every fit reads the visits, so a file that starts otherwise is of no more use."""
        return self.inputs.digests[Visit.table][:8]

    def _path(self, name: str, options: object) -> Path:
        return fits_folder(self.study) / f"{self._prefix}-{name}-{digest_of(options)[:16]}.jsonl"

    def _seal(self, path: Path, content: bytes) -> bytes:
        key = self.inputs.key(self.unread) + path.name
        return json.dumps(hmac.digest(key.encode(), content, "sha256").hex()).encode()

    def _prune(self) -> None:
        files = fits_folder(self.study).glob("*.jsonl")
        kept_files = kept_bytes = 0
        for path in sorted(files, key=lambda path: -path.lstat().st_mtime_ns):
            size = path.lstat().st_size
            has_room = kept_files < MOST_FILES and kept_bytes + size <= MOST_BYTES
            if has_room and path.name.startswith(self._prefix):
                kept_files, kept_bytes = kept_files + 1, kept_bytes + size
            else:
                path.unlink()


def _adapter(kind: type[T]) -> TypeAdapter[T]:
    adapter = TypeAdapter(kind)
    # To start quickly, `findings` names this class without importing it.
    adapter.rebuild(_types_namespace={"Segment": Segment})
    return adapter


def _plain(value: Any) -> object:
    if is_dataclass(value):
        return vars(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)
