"""The stand-ins follow macOS's clock_gettime(3), and Microsoft's page on GetTickCount."""

from types import SimpleNamespace

import pytest

from app.kiosk.presses import age_s
from study.protocol import ManualClock, SystemClock
from study.protocol.screens import Attract
from tests.visits import RATINGS_ONLY, asking, opened, walk


def mac_time(clock):
    """Only CLOCK_MONOTONIC_RAW counts sleep. Python's own clocks are CLOCK_UPTIME_RAW."""
    return SimpleNamespace(
        CLOCK_MONOTONIC_RAW=4,
        CLOCK_UPTIME_RAW=8,
        clock_gettime=lambda which: clock.seconds + {4: clock.slept_s, 8: 0}[which],
        monotonic=clock.now,
    )


def pressed_at(stamp_ms):
    return SimpleNamespace(timestamp=lambda: stamp_ms)


@pytest.mark.parametrize("ticks", [5_000_000, 100, 2**31 + 100])
@pytest.mark.parametrize("lead_s", [0.3, 6, -2])
def test_on_windows_a_press_is_aged_by_the_ticks_whatever_monotonic_says(pretend, ticks, lead_s):
    signed = (ticks + 2**31) % 2**32 - 2**31  # As ctypes returns it.
    kernel32 = SimpleNamespace(GetTickCount=lambda: signed)
    pretend(
        "win32",
        ctypes=SimpleNamespace(windll=SimpleNamespace(kernel32=kernel32)),
        time=SimpleNamespace(monotonic=lambda: ticks / 1000 + lead_s),
    )
    assert age_s(pressed_at(ticks)) == 0
    assert age_s(pressed_at((ticks - 250) % 2**32)) == 0.25


def test_on_a_mac_a_press_is_aged_by_the_time_awake(pretend):
    awake_s = 60 * 86_400  # Longer than 2³² ms, and Qt's stamps have 64 bits there.
    pretend("darwin", time=mac_time(ManualClock(seconds=awake_s, slept_s=3600)))
    assert age_s(pressed_at(awake_s * 1000 - 250)) == pytest.approx(0.25, abs=0.001)


@pytest.mark.parametrize(("platform", "event"), [("darwin", "suspend"), ("win32", "stall")])
def test_an_hour_asleep_ends_the_last_persons_visit(pretend, study, platform, event):
    with opened(study, RATINGS_ONLY, longest_gap_s=59) as protocol:
        walk(protocol, asking)
        clock = protocol.clock
        pretend(platform, time=mac_time(clock))
        clock.asleep_s = SystemClock().asleep_s
        if platform == "darwin":
            clock.slept_s += 3600
        else:
            clock.seconds += 3600  # QueryPerformanceCounter counts sleep.
        assert not protocol.press(1)
        assert protocol.screen == Attract()
        assert protocol.rows("SELECT status FROM visits") == [("abandoned",)]
        kinds = {kind for (kind,) in protocol.rows("SELECT kind FROM events")}
        assert event in kinds and "clock_change" not in kinds
