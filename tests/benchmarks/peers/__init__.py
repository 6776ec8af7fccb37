"""Scripts that run other programs, under the Python that ATRIUM_PEER_PYTHON names.

That environment needs `pyro-ppl` and `imitation`, and nothing of Atrium's.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

PYTHON = os.environ.get("ATRIUM_PEER_PYTHON")


def run_peer(script, **arrays):
    """The arrays that `script` writes, given these."""
    with tempfile.TemporaryDirectory() as scratch:
        given, found = Path(scratch) / "given.npz", Path(scratch) / "found.npz"
        np.savez(given, **arrays)
        subprocess.run(
            [PYTHON, Path(__file__).parent / script, given, found],
            check=True,
            env={**os.environ, "TQDM_DISABLE": "1"},
        )
        with np.load(found) as results:
            return dict(results)
