"""Digests of a table's rows, by which a later table is known to hold the same.

Studies keep them, so how they are computed must never change.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.records import derived_id
from study.store.imports.roster import NAMELESS
from study.tables.importing.names import name_key
from study.tables.reading.table import CELL_END, Table

Digests = NDArray[np.uint64]
STORED = np.dtype("<u8")
_NUMERIC = "iufb"


def row_digests(frame: pd.DataFrame) -> Digests:
    """64 bits a row: a sum over its cells, so the columns' order and missing cells do not count.

    Nor do letter case, spacing and leading zeros in text.
    """
    sums = np.zeros(len(frame), dtype=np.uint64)
    for name, column in frame.items():
        if column.dtype.kind in _NUMERIC:
            given = column.notna().to_numpy()
            bits = (column[given].to_numpy(dtype=float) + 0.0).view(np.uint64)  # No minus zero.
        else:
            codes, texts = pd.factorize(column.to_numpy())
            given = codes >= 0
            bits = text_digests(name_key(str(text)) for text in texts)[codes[given]]
        sums[given] += mixed(mixed(bits) + text_digests([str(name)]))
    return sums


def cell_digests(table: Table, rows: pd.Index) -> list[str]:
    """Of these rows as they stand in the file, whatever their columns were taken to mean."""
    places = table.rows.get_indexer(rows)
    cells = []
    for column in sorted(table.columns.values(), key=lambda column: column.heading):
        packed = (CELL_END + column.cells).encode(errors="replace")
        ends = np.flatnonzero(np.frombuffer(packed, np.uint8) == ord(CELL_END))
        spans = zip(ends[places].tolist(), ends[places + 1].tolist(), strict=True)
        cells.append([packed[start:stop] for start, stop in spans])
    return [blake2b(b"".join(row), digest_size=8).hexdigest() for row in zip(*cells, strict=True)]


def nameless_id(content: pd.DataFrame) -> str:
    """The id of the one person behind a table that names nobody.

    It is made as version 1 made it, so that such a person stays out once deleted.
    """
    measured = [
        name
        for name, column in content.items()
        if column.dtype.kind in "iuf" and not str(name).endswith(("_start", "_stop"))
    ]
    said = row_digests(content.drop(columns=measured))
    whole = said + row_digests(content[measured])
    earlier = pd.Series(whole).groupby(whole, sort=False).cumcount().to_numpy(np.uint64)
    both = np.stack([said, mixed(whole + earlier)], axis=1).astype(">u8").view(np.uint8)[:, 5:]
    return NAMELESS + derived_id(both.tobytes().hex(" ", both.shape[1]).split())[1:]


def text_digests(texts: Iterable[str]) -> Digests:
    digests = (blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype=">u8").astype(np.uint64)


def mixed(bits: Digests) -> Digests:
    """SplitMix64's finaliser, spelt out because no library's hash promises to stay the same."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
