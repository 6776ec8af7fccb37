"""The clocks whose meaning differs by operating system."""

import ctypes
import sys
import time


def asleep_s() -> float:
    """How long the computer has slept while `time.perf_counter` stood still.

    On Windows that clock runs on through sleep, which therefore shows as a stall.
    """
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME) - time.clock_gettime(time.CLOCK_MONOTONIC)
    if sys.platform == "darwin":
        with_sleep = time.clock_gettime(time.CLOCK_MONOTONIC_RAW)
        return with_sleep - time.clock_gettime(time.CLOCK_UPTIME_RAW)
    return 0.0


def input_stamp_age_ms(stamp_ms: int) -> float:
    """How long ago the window system gave an input event this stamp.

    Stamps are whole milliseconds modulo 2³²: of the tick count on Windows, which is not Python's
    monotonic clock from 3.13 on, and of that clock on X11, Wayland and macOS.
    """
    if sys.platform == "win32":
        return (ctypes.windll.kernel32.GetTickCount() - stamp_ms) % 2**32
    return max(0.0, (time.monotonic() * 1000 - stamp_ms) % 2**32 - 0.5)  # It was rounded down.
