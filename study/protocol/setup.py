"""What visits run with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from study.clips.clip import Clip, read_clip
from study.design.questionnaire import Questionnaire
from study.design.settings import Settings
from study.design.wording import Wording, read_wording
from study.errors import StudyError
from study.folder import Study
from study.protocol.schedule import require_enough, shown_clips


@dataclass(frozen=True)
class Setup:
    """A study's files as they were at one moment. `questionnaire` is empty if it is not asked."""

    settings: Settings
    questionnaire: Questionnaire
    wording: Wording
    clips: tuple[Clip, ...]
    stamps: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def read(cls, study: Study) -> "Setup":
        """Raises a `StudyError` if a file is wrong or the clips cannot serve the settings."""
        settings, clips = study.settings(), study.clips()
        require_enough(clips, settings, study.settings_file)
        return cls(
            settings,
            study.questionnaire() if settings.visit.questionnaire else Questionnaire(),
            read_wording(study.wording_file),
            tuple(shown_clips(clips, settings)),
            {clip.id: _stamp(clip) for clip in clips},
        )

    def configuration(self) -> dict[str, Any]:
        return {
            "settings": self.settings.model_dump(mode="json"),
            "questionnaire": self.questionnaire.model_dump(mode="json"),
            "wording": dict(self.wording.texts),
        }

    def require_unchanged(self, clip: Clip) -> None:
        """Refuse a replaced video, whose answers would be filed under the old one."""
        if (
            clip.folder
            and _stamp(clip) != self.stamps.get(clip.id)
            and read_clip(clip.folder) != clip
        ):
            raise StudyError(f"{clip.folder}: changed while the kiosk ran.")

    def example(self, task: str) -> Clip:
        """The clip that best shows what a task is: a success, and the same one for everybody."""
        clips = [clip for clip in self.clips if clip.task == task]
        return min(clips, key=lambda clip: (not clip.success, clip.agent != "well", clip.name))


def _stamp(clip: Clip) -> tuple[int, int] | None:
    try:
        status = clip.video.stat() if clip.video else None
    except OSError:
        return None
    return status and (status.st_size, status.st_mtime_ns)
