import subprocess
import sys
import wave
from types import SimpleNamespace

import numpy as np
import pytest

from app import speaker as speaker_module
from app.speaker import NoOutputError, Speaker
from study.clips.clip import SOUND_FILE, Clip


@pytest.fixture
def clip(tmp_path):
    """Two seconds, in which each sample is the number of its millisecond."""
    with wave.open(str(tmp_path / SOUND_FILE), "wb") as track:
        track.setparams((2, 2, 48_000, 0, "NONE", ""))
        track.writeframes(np.arange(2000, dtype=np.int16).repeat(2 * 48).tobytes())
    return Clip("a", "task", "agent", 40, folder=tmp_path, sound=True)


@pytest.fixture
def speaker(monkeypatch):
    stream = SimpleNamespace(active=True, close=lambda: None)
    monkeypatch.setattr(speaker_module, "_started_stream", lambda callback: stream)
    monkeypatch.setattr(speaker_module, "time", SimpleNamespace(perf_counter=lambda: 100.0))
    return Speaker()


def milliseconds(speaker, heard_s):
    return np.frombuffer(speaker.samples(480, heard_s), np.int16)[::96].tolist()


def test_sound_allows_for_the_time_that_it_takes_to_be_heard(speaker, clip):
    speaker.follow(clip, 1.0)
    assert milliseconds(speaker, 100.03) == list(range(1030, 1040))


def test_sound_runs_on_through_jitter_and_jumps_with_the_clock(speaker, clip):
    speaker.follow(clip, 1.0)
    milliseconds(speaker, 100.0)
    assert milliseconds(speaker, 100.025) == list(range(1010, 1020))
    speaker.follow(clip, 0.2)
    assert milliseconds(speaker, 100.0) == list(range(200, 210))


def test_silence_follows_the_end_a_hush_and_a_clock_that_has_stopped(speaker, clip):
    speaker.follow(clip, 1.995)
    assert milliseconds(speaker, 100.0) == [*range(1995, 2000), *[0] * 5]
    speaker.follow(clip, 0.5)
    assert milliseconds(speaker, 101.0) == [0] * 10
    speaker.hush()
    assert milliseconds(speaker, 100.0) == [0] * 10


def test_a_missing_output_is_reported(monkeypatch, clip):
    def refuse(callback):
        raise OSError("no device")

    monkeypatch.setattr(speaker_module, "_started_stream", refuse)
    with pytest.raises(NoOutputError, match="no device"):
        Speaker().open()
    with pytest.raises(NoOutputError, match="no device"):
        Speaker().follow(clip, 0)


def test_portaudio_is_not_loaded_until_there_is_sound():
    code = "import sys, app.video; sys.exit('sounddevice' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
