"""The file that holds a fitted model: a NumPy archive with a JSON header, and never code."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from modeling.errors import ModelError

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 2**30
_HEADER = "__header__"


@dataclass(frozen=True)
class SavedModel:
    """A model as its file holds it. `kind` names its class, and `details` must suit JSON."""

    kind: str
    details: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]
    format: int = FORMAT_VERSION

    def write(self, path: str | Path) -> None:
        """Write the file whole, or leave an earlier one as it was."""
        path = Path(path)
        refuse_to_replace(path)
        header = {"format": FORMAT_VERSION, "kind": self.kind, "details": dict(self.details)}
        entries: dict[str, Any] = {_HEADER: np.array(json.dumps(header)), **self.arrays}
        partial = path.with_name(path.name + ".partial")
        try:
            with partial.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **entries)
            partial.replace(path)
        except OSError as error:
            raise ModelError(f"{path}: cannot save the model: {error.strerror}.") from error
        finally:
            partial.unlink(missing_ok=True)

    @classmethod
    def read(cls, path: str | Path, *kinds: str) -> "SavedModel":
        """Read a saved model, which must be of one of `kinds` if any are given."""
        try:
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(entry.file_size for entry in archive.infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to over 1 GiB")
            with np.load(path, allow_pickle=False) as entries:
                arrays = dict(entries)
            header = json.loads(str(arrays.pop(_HEADER)))
            is_newer = header["format"] > FORMAT_VERSION
            saved = cls(header["kind"], dict(header["details"]), arrays, header["format"])
        except FileNotFoundError as error:
            raise ModelError(f"{path}: no such file.") from error
        except (
            Exception
        ) as error:  # zipfile, zlib and numpy each fail in several ways of their own.
            raise ModelError(
                f"{path}: not a model saved by Atrium, or damaged ({error})."
            ) from error
        if is_newer:
            raise ModelError(f"{path}: saved by a newer Atrium. Upgrade Atrium to open it.")
        if kinds and saved.kind not in kinds:
            raise ModelError(f"{path}: holds a {saved.kind} model, not a {kinds[0]} model.")
        return saved


def refuse_to_replace(path: Path) -> None:
    """A model may replace another model or an empty file, and nothing else."""
    try:
        if not path.is_file() or not path.stat().st_size:
            return
        with zipfile.ZipFile(path) as archive:
            if f"{_HEADER}.npy" in archive.namelist():
                return
    except (OSError, zipfile.BadZipFile):
        pass
    raise ModelError(f"{path}: is not a saved model, so it is not replaced. Choose another name.")
