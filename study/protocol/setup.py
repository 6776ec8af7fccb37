"""What visits run with."""

from dataclasses import dataclass
from typing import Any

from study.clips import Clip
from study.folder import Study
from study.questionnaire import Questionnaire
from study.schedule import require_enough, shown_clips
from study.settings import Settings
from study.wording import Wording, read_wording


@dataclass(frozen=True)
class Setup:
    """A study's files as they were at one moment. `questionnaire` is empty if it is not asked."""

    settings: Settings
    questionnaire: Questionnaire
    wording: Wording
    clips: tuple[Clip, ...]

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
        )

    def configuration(self) -> dict[str, Any]:
        return {
            "settings": self.settings.model_dump(mode="json"),
            "questionnaire": self.questionnaire.model_dump(mode="json"),
            "wording": dict(self.wording.texts),
        }

    def example(self, task: str) -> Clip:
        """The clip that best shows what a task is: a success, and the same one for everybody."""
        clips = [clip for clip in self.clips if clip.task == task]
        return min(clips, key=lambda clip: (not clip.success, clip.agent != "well", clip.name))
