"""Kills imports, undos, deletions, backups, restores and merges midway, against the plain model.

Run as `python -m tests.killed_operations CPU_SECONDS [FIRST_SEED]`, on Linux. Each
operation runs in a child process, which gets SIGKILL at a random moment of its usual CPU time. The
study must then hold all of the operation or none of it. One that left nothing is run again.
"""

import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path
from random import Random

import pytest

from study.store.erasure import scrub
from study.store.imports.records import Retraction
from tests.plain_model import World, real_answers

STEPS = 60
# Each operation's weight, how many numbers it takes, and whether it takes a choice of two too.
OPERATIONS = {
    "visit": (2, 1, False),
    "import_new": (4, 2, True),
    "import_again": (2, 2, True),
    "undo": (1.5, 2, False),
    "delete": (2, 2, True),
    "back_up": (1, 1, False),
    "restore": (2, 2, False),
    "copy": (0.5, 1, False),
    "merge": (5, 2, True),
}
TALLY = defaultdict(Counter)
USUAL_S = defaultdict(lambda: 0.06)


class KilledWorld(World):
    def __init__(self, scratch, templates, rng):
        self.rng = rng
        super().__init__(scratch, templates)

    def perform(self, name, folder, action, outcomes):
        TALLY[name]["runs"] += 1
        before = progress(folder.real)
        if not killed(action, self.rng.uniform(0, USUAL_S[name])):
            USUAL_S[name] *= 0.92
            return
        USUAL_S[name] *= 1.02  # So that about one run in five finishes first.
        TALLY[name]["killed"] += 1
        with folder.real.read_store() as store:
            assert store.damage() == []
        assert real_answers(folder.real).keys() in [answers.keys() for answers in outcomes]
        if progress(folder.real) == before:
            action()
        else:
            TALLY[name]["killed after it took effect"] += 1
            scrub(folder.real)  # As `atrium delete STUDY` does.


def progress(study):
    with study.read_store() as store:
        return real_answers(study), store.deletions(), store.keys(Retraction)


def killed(action, after_s):
    if not (child := os.fork()):
        clock = time.pthread_getcpuclockid(threading.get_ident())
        threading.Thread(target=kill_at, args=(clock, after_s), daemon=True).start()
        try:
            action()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the operation failed"
    return bool(status)


def kill_at(clock, cpu_s):
    """By CPU time, or on a busy machine every kill would come before the work began."""
    while (left_s := cpu_s - time.clock_gettime(clock)) > 0:
        time.sleep(max(left_s, 0.0002))
    os.kill(os.getpid(), signal.SIGKILL)


def run_history(seed, templates):
    rng = Random(seed)
    weights = [weight for weight, *_ in OPERATIONS.values()]
    with tempfile.TemporaryDirectory() as scratch:
        world = KilledWorld(Path(scratch), templates, Random(-seed))
        for name in rng.choices(list(OPERATIONS), weights, k=STEPS):
            _, numbers, chooses = OPERATIONS[name]
            arguments = [rng.randrange(84) for _ in range(numbers)] + [rng.random() < 0.5] * chooses
            getattr(world, name)(*arguments)
        assert world.problems() == []


def main(cpu_s, first_seed=1):
    sys.setswitchinterval(0.0002)
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        templates = World.templates(Path(scratch))
        World(Path(scratch), templates).import_new(0, 0, False)  # Children inherit what it loads.
        for seed in count(first_seed):
            try:
                run_history(seed, templates)
            except (Exception, pytest.fail.Exception):
                traceback.print_exc()
                print(f"Seed {seed} failed.", flush=True)
                failed.append(seed)
            total, used_s = dict(sum(TALLY.values(), Counter())), sum(os.times()[:4])
            done = f"{seed - first_seed + 1} histories in {used_s:.0f} s, {len(failed)} failed"
            print(f"{done}: {total}", flush=True)
            if used_s > cpu_s:
                break
    for name, counts in sorted(TALLY.items()):
        print(f"{name:<10}{dict(counts)}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
