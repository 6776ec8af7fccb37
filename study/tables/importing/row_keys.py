"""The ids of imported rows.

A row's id is its visit's, a digest of its gist (who saw what and said what), and a digest of the
gist, the numbers that came with it, and how many equal rows came before. So equal rows are separate
answers, and a file that was saved again, sorted or added to is known by its content.
"""

from collections.abc import Set
from hashlib import blake2b

import numpy as np
import pandas as pd

_GIST_DIGITS = 6


def row_keys(
    groups: pd.Series, gist: pd.DataFrame, numbers: pd.DataFrame, taken: Set[str] = frozenset()
) -> pd.Series:
    """Stored ids are made of these, so how they are computed must never change.

    The rows are numbered as if they stood below those whose ids are `taken`.
    """
    said = _digests(gist)
    content = pd.Series(said + _digests(numbers), index=groups.index)
    earlier = content.groupby([groups, content], sort=False).cumcount().to_numpy(np.uint64)
    first, visits = content.to_numpy(copy=True), groups.to_numpy()
    clashing = np.arange(len(groups) if taken else 0)
    while len(clashing):
        ids = zip(visits[clashing], _keys(said[clashing], first[clashing]), strict=True)
        clashing = clashing[[f"{visit}-{key}" in taken for visit, key in ids]]
        first[clashing] += np.uint64(1)
    return pd.Series(_keys(said, first + earlier), index=groups.index, dtype=object)


def _keys(said: np.ndarray, numbered: np.ndarray) -> list[str]:
    both = np.stack([said, _mixed(numbered)], axis=1).astype(">u8").view(np.uint8)
    kept = both[:, 8 - _GIST_DIGITS // 2 :]
    return kept.tobytes().hex(" ", kept.shape[1]).split()


def _digests(frame: pd.DataFrame) -> np.ndarray:
    """64 bits a row: a sum over its cells, so the columns' order and missing cells do not count."""
    sums = np.zeros(len(frame), dtype=np.uint64)
    for name, column in frame.items():
        given = column.notna().to_numpy()
        if column.dtype.kind in "iufb":
            bits = (column[given].to_numpy(dtype=float) + 0.0).view(np.uint64)  # No minus zero.
        else:
            codes, texts = column[given].factorize()
            bits = np.array([_text_bits(text) for text in texts], dtype=np.uint64)[codes]
        sums[given] += _mixed(_mixed(bits) + np.uint64(_text_bits(str(name))))
    return sums


def _text_bits(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _mixed(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, spelt out because no library's hash promises to stay the same."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
