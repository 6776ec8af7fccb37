"""What visits run with."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from study.clips.clip import Clip, read_clip
from study.design.design import Design
from study.design.questionnaire import Questionnaire
from study.design.settings import Settings
from study.design.wording import Wording, bundled_texts
from study.errors import StudyError
from study.folder import Study
from study.protocol.segments import clips_in_any_condition, require_enough, shown_clips


@dataclass(frozen=True)
class Setup:
    """A study's design and clips as they were at one moment, in one condition and language.

    Until `for_visit` names those, it has the settings and wording that no condition has changed.
    """

    design: Design
    clips: tuple[Clip, ...]
    stamps: Mapping[str, object] = field(default_factory=dict)
    condition: str | None = None
    language: str | None = None

    @classmethod
    def read(cls, study: Study, design: Design | None = None) -> "Setup":
        """Raises a `StudyError` if a file is wrong or the clips cannot serve the settings."""
        design, clips = design or study.design(), study.clips()
        require_enough(clips, design.settings, study.settings_file)
        design.require_tasks({clip.task for clip in clips}, study.folder)
        shown = tuple(clips_in_any_condition(clips, design.settings))
        return cls(design, shown, {clip.id: _stamp(clip) for clip in clips})

    def for_visit(self, condition: str | None, language: str | None) -> "Setup":
        if (condition, language) not in self._of_visits:
            clips = tuple(shown_clips(self.clips, self.design.settings.in_condition(condition)))
            own = replace(self, clips=clips, condition=condition, language=language)
            self._of_visits[condition, language] = own
        return self._of_visits[condition, language]

    @cached_property
    def _of_visits(self) -> dict[tuple[str | None, str | None], "Setup"]:
        return {}

    @cached_property
    def settings(self) -> Settings:
        settings = self.design.settings
        return settings.in_condition(self.condition) if self.condition else settings

    @cached_property
    def wording(self) -> Wording:
        return self.design.words(self.language, self.condition)

    @property
    def questionnaire(self) -> Questionnaire:
        return self.design.asked

    @property
    def needs_sound(self) -> bool:
        """Whether a visit in any condition could show a whole clip that has sound."""
        study = self.design.settings
        return any(
            clip.sound
            for settings in map(study.in_condition, study.condition_names)
            if (settings.ratings.whole_clips and settings.ratings.rollouts)
            or (settings.comparisons.whole_clips and settings.comparisons.count)
            for clip in shown_clips(self.clips, settings)
        )

    def configuration(self) -> dict[str, Any]:
        design = self.design
        return {
            "settings": design.settings.model_dump(mode="json"),
            "questionnaire": design.asked.model_dump(mode="json"),
            "wording": {**bundled_texts(), **design.wording},
            "translations": {code: dict(texts) for code, texts in design.translations.items()},
        }

    def require_unchanged(self, clip: Clip) -> None:
        """Refuse a replaced video, whose answers would be filed under the old one."""
        if (
            clip.folder
            and _stamp(clip) != self.stamps.get(clip.id)
            and read_clip(clip.folder).id != clip.id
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
