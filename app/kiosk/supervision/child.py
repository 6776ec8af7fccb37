"""The supervisor's handle on the process that shows the screens. It imports nothing heavy."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress

from study.system.processes import no_console

# Left to adapt this threshold, glibc keeps freed frames in each decoding thread's own heap, and
# the process swells for hours. Other allocators ignore it.
_RETURN_FRAMES = {"MALLOC_MMAP_THRESHOLD_": str(128 * 1024), "MALLOC_ARENA_MAX": "2"}


def start_module(
    *arguments: str, stdout: int, env: dict[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    """Run one of Atrium's modules. With -P, a user's folder called `study` shadows nothing."""
    command = [sys.executable, "-P", "-m", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, env=env, **no_console())


def dismiss(process: "subprocess.Popen[bytes]", patience_s: float) -> int:
    """Close its input, which asks it to leave; kill it if it does not; give its exit status."""
    if process.stdin:
        with suppress(OSError):
            process.stdin.close()
    try:
        return process.wait(patience_s)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()


class ScreensProcess:
    """The process that shows the screens.

    It starts at once, and loads Qt while it waits for `send`. None in `lines` marks its end.
    """

    def __init__(self) -> None:
        self.process = start_module(
            "app.kiosk", stdout=subprocess.PIPE, env=os.environ | _RETURN_FRAMES
        )
        self.lines: queue.Queue[str | None] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as output:
            for line in output:
                self.lines.put(line.decode(errors="replace").strip())
        self.lines.put(None)

    def send(self, message: object) -> None:
        assert self.process.stdin is not None
        with suppress(OSError):  # It has died already, as `lines` will show.
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
