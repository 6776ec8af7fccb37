"""`simulate`, a data frame from Python and `report`, each beside an earlier checkout's.

Run as `python -m tests.benchmarks.released.waiting [PART...] [--visits N]`. The parts are
`simulate` (5,000 visits unless told), `frames` and `report` (50). Each checkout simulates a study
of its own.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.released import OURS, beside, earlier_command, run

FRAMES = ("participants", "ratings", "comparisons", "questionnaire")
REPEATS = 5


def simulate(earlier, studies, visits):
    crowd = ("--participants", str(visits), "--seed", "11")
    commands = [
        (*atrium, "simulate", study, *crowd)
        for atrium, study in zip((earlier, OURS), studies, strict=True)
    ]
    beside(f"simulate, {visits:,} visits", *commands)


def frames(earlier, studies, visits):
    """The first round compiles both checkouts' code, as a user's first start does."""
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{studies[0]}-compiled"}
    with patch.dict(os.environ, compiled):
        time_frames(earlier, studies, visits)


def time_frames(earlier, studies, visits):
    pythons = Path(earlier[0]).with_name("python"), sys.executable
    for names in ("Study", "*"):
        for frame in FRAMES:
            script = f"import sys; from app.api import {names}; Study.open(sys.argv[1]).{frame}()"
            pairs = list(zip(pythons, studies, strict=True))
            rounds = [[run(p, "-P", "-c", script, s) for p, s in pairs] for _ in range(REPEATS)]
            wall, cpu = (
                [min(getattr(runs[side], time) for runs in rounds) for side in (0, 1)]
                for time in ("wall_s", "cpu_s")
            )
            print(
                f"import {names}, {frame}(), {visits:,} visits, best of {REPEATS}: {wall[1]:.2f} s "
                f"beside {wall[0]:.2f} s, a ratio of {wall[1] / wall[0]:.2f}; "
                f"CPU {cpu[1]:.2f} s beside {cpu[0]:.2f} s, {cpu[1] / cpu[0]:.2f}",
                flush=True,
            )


def report(earlier, studies, visits):
    then, now = (("report", study, study.with_suffix(".html")) for study in studies)
    beside(f"report, {visits:,} visits", earlier + then, OURS + now)
    again = run(*OURS, *now)
    print(f"  Again: {again.wall_s:.1f} s, CPU {again.cpu_s:.1f} s (target 5 s)", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["frames", "report", "simulate"])
    parser.add_argument("--visits", type=int)
    options, earlier = parser.parse_args(), earlier_command()
    with tempfile.TemporaryDirectory() as scratch:
        made = {}
        for part in options.parts:
            visits = options.visits or (5000 if part == "simulate" else 50)
            if visits not in made:
                made[visits] = [Path(scratch, f"{name}-{visits}") for name in ("then", "now")]
                for atrium, study in zip((earlier, OURS), made[visits], strict=True):
                    run(*atrium, "new", study)
                simulate(earlier, made[visits], visits)
            if part != "simulate":
                {"frames": frames, "report": report}[part](earlier, made[visits], visits)


if __name__ == "__main__":
    main()
