"""Keeping an analysis alive between updates, and passing on only what has changed."""

import pickle
import pkgutil
from collections.abc import Generator, Iterable
from functools import lru_cache
from pathlib import Path

from app.analysis.findings import Analysis, Figure, Finding, Progress, Role, Statement, Table
from study.selection import Selection

Changes = Generator[Finding, None, list[str]]


class SentFindings:
    """What the window shows of one stream of findings."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[bytes, int]] = {}
        self._shortfalls: set[str] = set()

    def changes(self, findings: Iterable[Finding]) -> Changes:
        """Yield the findings that differ from those shown, and return the keys of all, in order.

        A table or figure that is built up piece by piece would shrink and regrow at each update,
        so one smaller than what is shown waits until it has caught up or the update is over.
        """
        keys: dict[str, None] = {}
        held: dict[str, Figure | Table | Statement] = {}
        for finding in findings:
            if isinstance(finding, Progress):
                yield finding
                continue
            if finding.key not in self._shown or _role(finding) is Role.RESULT:
                yield from self._withdraw(self._shortfalls.difference(keys, [finding.key]))
            if _role(finding) is Role.SHORTFALL:
                self._shortfalls.add(finding.key)
            keys[finding.key] = None
            held[finding.key] = finding
            if _size(finding) >= self._shown.get(finding.key, (b"", 0))[1]:
                yield from self._if_new(held.pop(finding.key))
        for finding in held.values():
            yield from self._if_new(finding)
        self._shown = {key: self._shown[key] for key in keys}
        self._shortfalls.intersection_update(keys)
        return list(keys)

    def _withdraw(self, shortfalls: set[str]) -> Iterable[Finding]:
        """What the study lacked at the last update must not stand beside a newer result."""
        for key in shortfalls:
            yield from self._if_new(Statement(key, Role.SHORTFALL, ""))

    def _if_new(self, finding: Figure | Table | Statement) -> Iterable[Finding]:
        # Pickles, since findings may hold arrays, which `==` does not compare.
        content = pickle.dumps(finding)
        if content != self._shown.get(finding.key, (b"", 0))[0]:
            self._shown[finding.key] = (content, _size(finding))
            yield finding


def _role(finding: Finding) -> Role | None:
    return finding.role if isinstance(finding, Statement) else None


def _size(finding: Figure | Table | Statement) -> int:
    if isinstance(finding, Figure):
        return len(finding.series) + len(finding.x.categories)
    return len(finding.rows) if isinstance(finding, Table) else 0


@lru_cache(maxsize=1)
def _cached_analysis(
    name: str, folder: Path, selection: Selection
) -> tuple[Analysis, SentFindings]:
    return pkgutil.resolve_name(name)(folder, selection), SentFindings()


def update(
    name: str,
    folder: Path,
    selection: Selection,
    *,
    afresh: bool,
    clip: str | None = None,
    person: str | None = None,
) -> Changes:
    """`name` is an `Analysis` class as `module:Class`, so that the window need not import it.

    `clip` is the one that the analysis is to `follow`, and `person` the one to `single_out`: nobody
    if it is empty.
    """
    if afresh:
        _cached_analysis.cache_clear()
    analysis, sent = _cached_analysis(name, folder, selection)
    if clip:
        analysis.follow(clip)  # type: ignore[attr-defined]
    if person is not None:
        analysis.single_out(person)  # type: ignore[attr-defined]
    return (yield from sent.changes(analysis.update()))


def once(name: str, *arguments: object, **options: object) -> Changes:
    """Run a generator function of findings, named as `module:function`."""
    return (yield from SentFindings().changes(pkgutil.resolve_name(name)(*arguments, **options)))


def call(name: str, *arguments: object) -> object:
    """Run a function that the window must not import, named as `module:function`."""
    return pkgutil.resolve_name(name)(*arguments)
