import subprocess
import sys
import time

import pytest

from app.analysis.reward.suggestions import Suggester
from tests.visits import comparable_pairs


@pytest.mark.parametrize("fixture", ["stage", "featureless_stage"])
def test_the_queue_holds_distinct_pairs_that_the_kiosk_may_show(fixture, request):
    stage = request.getfixturevalue(fixture)
    stage.study.change_settings({"comparisons.count": 2})
    suggester = Suggester(stage.study)
    with stage.study.open_store() as store:
        suggester.refill(store)
        assert store.suggestions() == []
        stage.visit()
        suggester.refill(store)
        queue = store.suggestions()
    assert len(set(queue)) == len(queue) == 22
    allowed = comparable_pairs(stage.clips, stage.study.settings())
    assert set(map(frozenset, queue)) <= set(map(frozenset, allowed))


def test_the_worker_fills_the_queue_and_ends_when_its_input_closes(stage):
    stage.visit()
    command = [sys.executable, "-m", "app", "suggest", str(stage.study.folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as worker:
        try:
            with stage.study.open_store() as store:
                deadline = time.monotonic() + 300  # It runs at the lowest priority.
                while not store.suggestions():
                    assert worker.poll() is None and time.monotonic() < deadline
                    time.sleep(0.1)
            worker.stdin.close()
            assert worker.wait(120) == 0
        finally:
            worker.kill()
