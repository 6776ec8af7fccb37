"""What a crash, a power cut or a full disk leaves undone."""

from study.records import VisitStatus
from study.store import Store


def close_unfinished(store: Store, kiosk: str) -> None:
    """Mark as interrupted the visits that this kiosk never closed. Their answers stay."""
    store.query(
        "UPDATE visits SET status = ? WHERE status = ? AND kiosk = ?",
        [VisitStatus.INTERRUPTED, VisitStatus.IN_PROGRESS, kiosk],
    )
