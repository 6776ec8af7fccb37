"""Starting, stopping and talking to processes, on every operating system."""

import _thread
import ctypes
import io
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO

# Ctrl+C, `kill` or a shutdown, the closing of a Unix terminal, and Ctrl+Break on Windows.
_STOPS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]
_CTRL_CLOSE_EVENT = 2
# Windows calls them for as long as the process lives.
_console_handlers: list[object] = []


def ignore_stops() -> None:
    for stop in _STOPS:
        signal.signal(stop, signal.SIG_IGN)


def interrupt_on_first_stop() -> None:
    """Raise `KeyboardInterrupt` at the first request to stop, and ignore the rest.

    A closing terminal signals twice, and the second must not cut the tidying short.
    """

    def interrupt(*_: object) -> None:
        ignore_stops()
        raise KeyboardInterrupt

    for stop in _STOPS:
        if signal.getsignal(stop) != signal.SIG_IGN:  # As `nohup` leaves it.
            signal.signal(stop, interrupt)
    if sys.platform == "win32":
        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(_on_console_event)
        _console_handlers.append(handler)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)


def _on_console_event(event: int) -> bool:
    """As its console closes, Windows ends a process when this returns, or else after 5 s."""
    if event != _CTRL_CLOSE_EVENT:
        return False
    _thread.interrupt_main()
    threading.Event().wait()
    return True


def no_console() -> dict[str, Any]:
    """`Popen` options for a child that its parent will stop, and a closing console must not."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW}
    return {}


def detached() -> dict[str, Any]:
    """`Popen` options for a child that outlives its parent's terminal."""
    return no_console() or {"start_new_session": True}


def take_standard_input() -> BinaryIO:
    """The standard input, for a thread to wait on. Everything else now finds it empty.

    On Windows a library that looks at it while loading, as numpy's do, would wait behind that
    thread for ever (https://github.com/numpy/numpy/issues/24290).
    """
    taken = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return taken


def write_utf8() -> None:
    """Make the standard output and errors UTF-8. On Windows, a pipe's would be cp1252 or such."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def lower_priority(niceness: int) -> None:
    """Let other programs come first, by 0 to 19, for this process and those that it starts."""
    if sys.platform != "win32":
        os.nice(niceness)
    elif niceness:
        import psutil

        process = psutil.Process()
        if niceness >= 15:
            process.nice(psutil.IDLE_PRIORITY_CLASS)
        elif process.nice() != psutil.IDLE_PRIORITY_CLASS:
            process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)


def become_background_worker(parent: int) -> None:
    """Start a pool's worker: it yields to a kiosk, and ends if `parent` is killed."""
    import psutil

    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:
                with suppress(psutil.TimeoutExpired):
                    process.wait(1)
                    break
        os._exit(1)

    lower_priority(10)
    threading.Thread(target=end_with_parent, daemon=True).start()


def lead_process_group() -> None:
    """Keep Ctrl+C in the parent's Unix terminal from reaching this process."""
    if sys.platform != "win32":
        os.setpgid(0, 0)


def end_process_group() -> None:
    """End this process, which has called `lead_process_group`, and all that it has started."""
    if sys.platform == "win32":
        end_descendants(os.getpid())
    else:
        # Not SIGKILL: joblib's tracker outlives the others, and removes their semaphores.
        os.killpg(os.getpid(), signal.SIGTERM)
    os._exit(1)


def end_descendants(pid: int) -> None:
    """End whatever a process has started."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.terminate()
