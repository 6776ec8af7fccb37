"""Times every command and Python call on simulated studies of 50 and 5,000 visits.

Run as `python -m tests.benchmarks.interfaces [VISITS...]`. Each case is a process of its own, so
its time includes starting Python. This one imports nothing heavy, since a child's peak memory
starts at its parent's. No case finds an earlier one's fits kept, but for those marked "again".
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMANDS = (
    "--help",
    "new s",
    "simulate s --participants {visits} --seed 11",
    "check s",
    "backup s",
    "restore s",
    "new merged",
    "merge merged s",
    "delete merged {code}",
    "export s out",
    "export s public --publication",
    "new imported",
    "import ratings out/data/description-ratings_data.csv imported",
    "import comparisons out/data/description-comparisons_data.csv imported",
    "import questionnaire out/data/description-questionnaire_data.csv imported",
    "import comparisons votes.csv votes",
    "fit reward votes.csv",
    "imports votes",
    "imports votes --undo 1",
    "clips add imported clip.mp4 --task reach",
    "clips record Pendulum-v1 imported --episodes 2",
    "fit mobt s --save reward.npz",
    "predict reward.npz s",
    "results s",
    "plan s --difference 0.5",
    "fit reward s --save people.npz",
    "fit reward s (again)",
    "predict people.npz s",
    "predict people.npz s --personal",
    "fit charm s --save oracle.npz",
    "fit charm s (again)",
    "predict oracle.npz s",
    "report s report.html",
    "report s report.html (again)",
)
CALLS = (
    "study.participants()",
    "study.ratings()",
    "study.comparisons()",
    "study.questionnaire()",
    "study.responses()",
    "study.fit_mobt()",
    "study.results()",
    "study.plan(0.5)",
    "study.fit_reward()",
    "study.fit_charm()",
    "predict(Model.load('reward.npz'), study)",
    "predict(Oracle.load('oracle.npz'), study)",
)
_OPEN = "from app.api import *; study = Study.open('s'); "
_AGAIN = " (again)"


def timed(arguments, folder):
    """Seconds, seconds of CPU, and peak memory in MiB."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        command = [sys.executable, "-P", *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{arguments} failed:\n{errors.read().decode()}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit


def first_code(folder):
    code = _OPEN + "print(study.participants()['code'][0], end='')"
    return subprocess.check_output([sys.executable, "-P", "-c", code], cwd=folder, text=True)


def write_votes(folder, people):
    rng = random.Random(0)
    lines = ["participant,left_speed,right_speed,left_effort,right_effort,outcome"]
    for row in range(20 * people):
        values = [round(rng.gauss(), 4) for _ in range(4)]
        outcome = "left" if values[0] - values[1] + rng.gauss() > 0 else "right"
        lines.append(",".join(map(str, [f"P{row // 20}", *values, outcome])))
    Path(folder, "votes.csv").write_text("\n".join(lines), encoding="utf-8")


def main(sizes):
    with tempfile.TemporaryDirectory() as scratch:
        folders = {visits: tempfile.mkdtemp(dir=scratch) for visits in sizes}
        for visits, folder in folders.items():
            write_votes(folder, visits)
        print(f"{'':44}" + "".join(f"{f'{visits:,} visits':>33}" for visits in sizes))
        for case in (*COMMANDS, *CALLS):
            measured = []
            for visits, folder in folders.items():
                if not case.endswith(_AGAIN):
                    shutil.rmtree(f"{folder}/s/derived", ignore_errors=True)
                if "clip.mp4" in case:
                    shutil.copy(min(Path(folder).glob("s/clips/*/video.mp4")), f"{folder}/clip.mp4")
                arguments = ["-c", _OPEN + case]
                if case in COMMANDS:
                    code = first_code(folder) if "{code}" in case else ""
                    command = case.removesuffix(_AGAIN).format(visits=visits, code=code)
                    arguments = ["-m", "app", *command.split()]
                measured.append(timed(arguments, folder))
            cells = "".join(
                f"{s:9.2f} s (CPU {cpu:6.2f}) {mib:4.0f} MiB" for s, cpu, mib in measured
            )
            growth = f"{measured[-1][0] / measured[0][0]:6.1f}× the time" * (len(sizes) > 1)
            print(f"{case[:43]:44}{cells}{growth}", flush=True)


if __name__ == "__main__":
    main([int(visits) for visits in sys.argv[1:]] or [50, 5000])
