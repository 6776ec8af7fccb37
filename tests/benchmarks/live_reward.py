"""The reward's page: CPU time of its updates, and whom it flags as answering at random.

python -m tests.benchmarks.live_reward [updates|flags]
"""

import sys
import tempfile
import time
from pathlib import Path

from app.analysis.findings import UNFINISHED
from app.analysis.live_reward.analysis import RewardAnalysis
from app.simulation import simulate
from study.folder import Study

VISITS = 200


def updates():
    with tempfile.TemporaryDirectory() as scratch:
        study = Study.create(Path(scratch) / "study")
        list(simulate(study, VISITS))
        analysis = RewardAnalysis(study.folder)

        def timed(what):
            started = time.process_time()
            findings = list(analysis.update())
            print(f"{what}: {time.process_time() - started:.2f} s of CPU", flush=True)
            return findings

        findings = timed(f"First picture of {VISITS} visits")
        while UNFINISHED in findings:
            findings = timed("  a check")
        for _ in range(3):
            list(simulate(study, 1))
            findings = timed("After a new visit")
        cloud = next(f for f in findings if getattr(f, "key", "") == "reward.people")
        analysis.single_out(next(series.people[0].id for series in cloud.series if series.people))
        timed("After a click on a person")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("updates", "flags"):
        globals()[name]()
