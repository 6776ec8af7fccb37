"""`fit charm` beside an earlier checkout's: the time, and each model's log loss.

Run as `python -m tests.benchmarks.released.charm [INPUT...]`. An input is a number of simulated
visits, `published`, or the folder of a study that both checkouts can open.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.released import OURS, beside, earlier_command, run
from tests.conftest import public_data_folder


def study_of(name, earlier, scratch, options):
    """Made by the earlier checkout, since it could not open a study of a later format."""
    study = scratch / "study"
    if name == "published":
        archive = public_data_folder() / "charm.tar.xz"
        if not archive.exists():
            sys.exit(f"{archive} is missing; set ATRIUM_TEST_DATA to its folder.")
        shutil.unpack_archive(archive, scratch / "source")
        run(*earlier, "import", "charm", scratch / "source", study)
    elif name.isdecimal():
        run(*earlier, "new", study, "--preset", options.preset)
        run(*earlier, "simulate", study, "--participants", name, "--seed", options.seed)
    else:
        shutil.copytree(name, study, ignore=shutil.ignore_patterns("derived"))
    return study


def log_losses(fit):
    return {(r["model"], r["split"]): r["log_loss"] for r in json.loads(fit.output)["results"]}


def compare(name, earlier, options):
    with tempfile.TemporaryDirectory() as scratch:
        study = study_of(name, earlier, Path(scratch), options)
        fit = ("fit", "charm", study, "--json", "--seed", options.seed)
        then, now = map(log_losses, beside(f"fit charm, {name}", earlier + fit, OURS + fit))
    changes = {pair: now[pair] - loss for pair, loss in then.items() if loss is not None}
    for (model, split), change in changes.items():
        losses = f"{now[model, split]:.4f} beside {then[model, split]:.4f}"
        print(f"  {model:16} {split:13} log loss {losses}, {change:+.4f}")
    print(f"  The largest rise is {max(changes.values()):+.4f} (target 0.01)", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=["50", "published", "5000"])
    parser.add_argument("--preset", default="default", help="Of the simulated studies.")
    parser.add_argument("--seed", default="0", help="Of the simulation and of the fit.")
    options, earlier = parser.parse_args(), earlier_command()
    for name in options.inputs:
        compare(name, earlier, options)


if __name__ == "__main__":
    main()
