"""What differs between the settings, wording and clips of two studies that are merged."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from study.folder import Study
from study.store import Store

_SHOWN_CHARACTERS = 40


def find_clashes(study: Study, store: Store, other: Study, source: Store) -> list[str]:
    """Compare what the visits on each side really ran with."""
    current = {
        "settings": study.settings().model_dump(mode="json"),
        "questionnaire": study.questionnaire().model_dump(mode="json"),
    }
    ours = _values_by_key(list(store.configurations().values()) or [current])
    theirs = _values_by_key(source.configurations().values())
    clashes = []
    for key, values in theirs.items():
        if ours.get(key, values) != values:
            columns = zip(*ours[key], *values, strict=False)
            alike = len(list(takewhile(lambda letters: len(set(letters)) == 1, columns)))
            here, there = _shown(ours[key], alike), _shown(values, alike)
            clashes.append(f"{key} differs: {here} here, {there} in {other.folder}.")
    known = study.all_clips()
    if names := sorted({clip.name for clip in source.clips() if clip.id not in known}):
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        clashes.append(
            f"Clips differ: {other.folder} has {', '.join(names[:5])}{more}. Their data is "
            "merged, and their videos stay there."
        )
    return clashes


def _values_by_key(configurations: Iterable[Mapping[str, Any]]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)

    def note(prefix: str, table: Mapping[str, Any]) -> None:
        for key, value in table.items():
            if isinstance(value, dict):
                note(f"{prefix}{key}.", value)
            else:
                values[prefix + key].add(json.dumps(value, ensure_ascii=False, sort_keys=True))

    for configuration in configurations:
        note("", configuration.get("settings", {}))
        note("wording.", configuration.get("wording", {}))
        note("translations.", configuration.get("translations", {}))
        pages = configuration.get("questionnaire", {}).get("pages", ())
        note("pages.", {page["id"]: page for page in pages})
        if items := configuration.get("questionnaire", {}).get("items"):
            note("questionnaire.", {"items": [item["id"] for item in items]})
            note("questionnaire.", {item["id"]: item for item in items})
    return dict(values)


def _shown(values: set[str], alike: int) -> str:
    """Long values from a little before they part, which is after `alike` characters."""
    start = max(alike - _SHOWN_CHARACTERS // 2, 0)
    stop = start + _SHOWN_CHARACTERS
    return " or ".join(
        "…" * (start > 0) + value[start:stop] + "…" * (len(value) > stop)
        for value in sorted(values)
    )
