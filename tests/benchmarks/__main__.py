"""Runs every benchmark, or those named: `python -m tests.benchmarks [PART...]`."""

import subprocess
import sys

PARTS = (
    "interfaces",
    "lab",
    "kiosk",
    "charm",
    "mobt",
    "sampler",
    "reward.real_people",
    "reward.simulated",
    "reward.steps",
    "reward.live",
    "results",
    "planning",
    "exchange",
    "robots",
    "sound",
)

for part in sys.argv[1:] or PARTS:
    print(f"\n{part}\n{'=' * len(part)}", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{part}"], check=True)
