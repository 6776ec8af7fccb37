"""Withdrawals that were asked for and are not yet carried out, kept beside the store.

Each is an empty file, named by the visit's `deletion_digest`. Making one waits for no lock and
needs next to no space, so it works while the store itself cannot be written.
"""

from pathlib import Path

from study.store.database import StoreError
from study.system.files import flush_folder, flush_to_disk

_FOLDER = ".withdrawals"


def request(store_file: Path, digest: str) -> None:
    folder = store_file.with_name(_FOLDER)
    try:
        folder.mkdir(exist_ok=True)
        with (folder / digest).open("wb") as file:
            flush_to_disk(file.fileno())
    except OSError as error:
        raise StoreError(f"{folder}: {error.strerror}.") from error
    flush_folder(folder)
    flush_folder(folder.parent)


def pending(store_file: Path) -> set[str]:
    return {path.name for path in store_file.with_name(_FOLDER).glob("[0-9a-f]" * 32)}


def forget(store_file: Path, digest: str) -> None:
    (store_file.with_name(_FOLDER) / digest).unlink(missing_ok=True)
