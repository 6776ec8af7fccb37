"""Looking for visits in the raw bytes of a file that is too damaged to open."""

import re
from collections.abc import Collection
from pathlib import Path

from study.records import deletion_digest
from study.store.database import file_parts

# What `random_id`, `derived_id` and a publication's pseudonyms look like.
_ID = rb"[a-z][0-9a-f]{20}"


def holds_any(path: Path, digests: Collection[str]) -> bool:
    """Whether the file or its log holds the id of a visit with one of these digests.

    Every row of a visit starts with its id, so a file with no trace of that holds none of them.
    """
    for content in _contents(path):
        ids = set(re.findall(rb"(?=(%b))" % _ID, content))
        for source in re.finditer(rb"imported", content):
            # An imported export may have brought ids of any form. They end where the source starts.
            end = source.start()
            ids.update(content[start:end] for start in range(max(end - 64, 0), end))
        if any(deletion_digest(found.decode(errors="replace")) in digests for found in ids):
            return True
    return False


def visits_with_code(path: Path, code: str) -> set[str]:
    """The ids of the visits whose deletion code is these letters."""
    written = re.escape(f"{code[:4]}-{code[4:]}".encode())
    # A visit's row: its id, its source and status, its configuration, and its code.
    row = re.compile(rb"(%b)[a-z_]{5,30}(?:%b)?%b" % (_ID, _ID, written))
    return {found.decode() for content in _contents(path) for found in row.findall(content)}


def _contents(path: Path) -> list[bytes]:
    return [part.read_bytes() for part in file_parts(path) if part.is_file()]
