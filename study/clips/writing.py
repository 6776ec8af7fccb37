"""Writing new clips."""

import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av

from study.drafts import draft_folder
from study.errors import StudyError
from study.folder import Study
from study.system.files import is_device_name, move

KEYFRAME_INTERVAL = 30
_BT601 = 6  # FFmpeg's AVCOL_SPC_SMPTE170M.


def folder_name(text: str) -> str:
    """`text`, without whatever a file system might refuse or take for a path."""
    name = re.sub(r"[^\w-]+", "_", text)[:60].strip("_") or "clip"
    return f"{name}_clip" if is_device_name(name) else name


def checked_label(text: str, what: str) -> str:
    """A clip's name, task or agent, trimmed."""
    label = unicodedata.normalize("NFC", text).strip() if isinstance(text, str) else ""
    if not label or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in label):
        raise StudyError(f"A clip's {what} must be one line of text, not {text!r}.")
    return label


@contextmanager
def new_clip_folder(folder: Path, replace: bool = False) -> Iterator[Path]:
    """A draft to write into, which becomes `folder` only if the block ends well."""
    with draft_folder(folder.parent) as draft:
        yield draft
        if replace and folder.exists():
            aside, study = draft.parent, Study(folder.absolute().parent.parent)
            if study.settings_file.exists():  # People may have judged the old video.
                aside = study.removed_clips_folder
                aside.mkdir(exist_ok=True)
            move(folder, aside / f"{folder.name}-{secrets.token_hex(4)}")
        move(draft, folder)


def write_video(
    path: Path, frames: Iterable[av.VideoFrame], fps: float, compact: bool = False
) -> int:
    """Write H.264 that seeks exactly and decodes cheaply, and return the number of frames.

    The first frame sets the size, which must be even. `compact` takes longer over a smaller
    file, and suits drawn scenes.
    """
    rate = Fraction(fps).limit_denominator(1001)
    count = 0
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=rate)
        stream.pix_fmt = "yuv420p"
        stream.codec_context.colorspace = _BT601  # Or other players take a large video for BT.709.
        stream.options = {
            "crf": "26" if compact else "21",
            "preset": "medium" if compact else "veryfast",
            "x264-params": f"keyint={KEYFRAME_INTERVAL}:scenecut=0:bframes=0",
        }
        for count, frame in enumerate(frames, start=1):
            if count == 1:
                stream.width, stream.height = frame.width, frame.height
            frame = frame.reformat(stream.width, stream.height, "yuv420p")
            frame.pts, frame.time_base = count - 1, 1 / rate
            # A decoded frame remembers its type, which would dictate the keyframes here.
            frame.pict_type = av.video.frame.PictureType.NONE
            container.mux(stream.encode(frame))
        if count:
            container.mux(stream.encode())
    return count
