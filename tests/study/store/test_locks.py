from study.frames import read_frames
from study.records import VisitStatus
from study.store.locks import kiosk_lock


def statuses(study):
    with read_frames(study) as frames:
        return frames.participants["status"].tolist()


def test_a_visit_is_in_progress_only_while_a_kiosk_runs(study, add_visit):
    add_visit(study)
    add_visit(study, status=VisitStatus.IN_PROGRESS, kiosk="hall")
    with kiosk_lock(study):
        assert statuses(study) == ["completed", "in_progress"]
    assert statuses(study) == ["completed", "interrupted"]
