"""A clip's sound track: a WAV file, which the kiosk plays with no decoder."""

import wave

from study.clips.clip import SOUND_FILE, Clip
from study.errors import StudyError
from study.system.files import for_slow_reading

SAMPLES_PER_SECOND = 48_000
CHANNELS = 2
# One sample of both channels, at 16 bits each.
SAMPLE_BYTES = 2 * CHANNELS


def open_sound(clip: Clip) -> wave.Wave_read:
    """The clip's sound, which is known to be of the right format and to last as long as it."""
    if clip.folder is None or not clip.sound:
        raise StudyError(f"{clip.name}: has no sound.")
    path = clip.folder / SOUND_FILE
    try:
        size = path.stat().st_size
        track = wave.open(for_slow_reading(path), "rb")  # noqa: SIM115
    except (OSError, EOFError, wave.Error) as error:
        raise StudyError(f"{path}: cannot be played ({error or 'it is empty'}).") from error
    layout = track.getnchannels(), track.getsampwidth(), track.getframerate()
    samples = min(track.getnframes(), size // SAMPLE_BYTES)
    if layout != (CHANNELS, 2, SAMPLES_PER_SECOND) or samples < int(clip.seconds * layout[2]):
        track.close()
        raise StudyError(
            f"{path}: must be 16-bit stereo at 48 kHz, and last the clip's {clip.seconds:g} s."
        )
    return track
