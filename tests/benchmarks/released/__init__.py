"""This checkout's commands timed beside those of an earlier one, in one run.

The variable ATRIUM_EARLIER names the earlier checkout's `atrium` command.
"""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

OURS = (sys.executable, "-P", "-m", "app")


@dataclass(frozen=True)
class Run:
    """A finished command. Its CPU time includes that of its workers."""

    wall_s: float
    cpu_s: float
    output: str


def earlier_command():
    command = shutil.which(os.environ.get("ATRIUM_EARLIER", ""))
    if not command:
        sys.exit("Set ATRIUM_EARLIER to an earlier checkout's command, such as .venv/bin/atrium.")
    return (command,)


def run(*command):
    before, started = os.times(), time.perf_counter()
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    wall_s, after = time.perf_counter() - started, os.times()
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    user_s = after.children_user - before.children_user
    return Run(wall_s, user_s + after.children_system - before.children_system, done.stdout)


def beside(label, earlier, ours):
    """Run both commands, print their times and the ratios, and give both runs."""
    then, now = run(*earlier), run(*ours)
    print(
        f"{label}: {now.wall_s:.1f} s beside {then.wall_s:.1f} s, "
        f"a ratio of {now.wall_s / then.wall_s:.2f}; "
        f"CPU {now.cpu_s:.1f} s beside {then.cpu_s:.1f} s, {now.cpu_s / then.cpu_s:.2f}",
        flush=True,
    )
    return then, now
