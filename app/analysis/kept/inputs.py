"""Everything that a fit can read, as digests."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from assets import ASSETS
from study.folder import Study
from study.records import Event, Note, StoredConfiguration, Suggestion
from study.store import schema
from study.store.locks import has_stranded_visits
from study.store.store import PLANTED_TRUTH

EARLY_LOOK = "tests_seen_early"
# These change as a kiosk idles. The parts of them that a fit reads are inputs of their own.
_READ_IN_PART = (Event, Note, StoredConfiguration, Suggestion)


@dataclass(frozen=True)
class Inputs:
    """A study at one moment: a digest of each table and setting that any analysis reads.

    `settings_saved` tells settings that were changed and changed back from those that never were.
    """

    digests: Mapping[str, str]
    settings_saved: int

    @classmethod
    def read(cls, study: Study) -> "Inputs":
        saved, settings = study.settings_file.stat().st_mtime_ns, study.settings()
        with study.read_store() as store:
            stranded = has_stranded_visits(study, store)
            with store.transaction(write=False):
                tables = {k.table: store.digest(k) for k in schema.TABLES if k not in _READ_IN_PART}
                others = {
                    **settings.analysis.model_dump(mode="json"),
                    "misleading": settings.debriefing.misleading,
                    "stranded": stranded,
                    "withdrawals": sorted(store.pending_withdrawals()),
                    "configurations": list(store.configurations().items()),
                    "early_looks": store.rows(Event, kind=EARLY_LOOK),
                    PLANTED_TRUTH: store.note(PLANTED_TRUTH),
                }
        return cls(tables | {name: digest_of(value) for name, value in others.items()}, saved)

    def key(self, unread: Collection[str]) -> str:
        """It differs if Atrium does, or any input but those named. So a new input always counts."""
        read = {name: digest for name, digest in self.digests.items() if name not in unread}
        return digest_of([version("atrium-study"), _installation(), read])


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@cache
def _installation() -> str:
    """It differs on another computer, and once a clone is updated within one version."""
    root = ASSETS.parent
    code = (path for part in ("app", "modeling", "study") for path in (root / part).rglob("*.py"))
    files = sorted([*code, *ASSETS.glob("*.toml")])
    return digest_of([(str(path), path.stat().st_mtime_ns) for path in files])
