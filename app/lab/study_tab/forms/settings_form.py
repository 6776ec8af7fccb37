"""A form of some of the study's settings."""

from collections.abc import Sequence
from statistics import multimode
from typing import Any

from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.fields import FIELDS, IDLE_WHEN, STEPS_OF, description_of, title_of
from app.lab.study_tab.drafts.problems import Part
from app.lab.study_tab.forms.editors import Editor, Paragraphs, Suggested, editor_for
from app.lab.study_tab.forms.form import Form
from study.clips.clip import Clip
from study.design.design import SETTINGS_FILE


def setting_editor(key: str) -> Editor:
    if key.endswith(".text"):
        return Paragraphs(12)
    named = ("analysis.main_outcome", "analysis.covariate")
    return Suggested() if key in named else editor_for(FIELDS[key])


def offer_names(editor: Editor, key: str, draft: DesignDraft, clips: Sequence[Clip]) -> None:
    """Let a setting that names tasks, agents, clips or scales choose among the study's."""
    items = draft.design.questionnaire.items
    scales = list(dict.fromkeys(item.domain for item in items if item.domain))
    match key.rpartition(".")[2]:
        case "tasks":
            editor.offer(sorted({clip.task for clip in clips}))
        case "agents":
            editor.offer(sorted({clip.agent for clip in clips}))
        case "clips":
            editor.offer(clip.name for clip in clips)
        case "main_outcome":
            editor.offer(["", "rating", "comparison", *scales])
        case "covariate":
            editor.offer(["", *scales])


def shown_setting(draft: DesignDraft, key: str, clips: Sequence[Clip]) -> Any:
    """A length that the file counts in steps is given in seconds, at the clips' usual rate."""
    value = draft.setting(key)
    if key in STEPS_OF and value == 0 and isinstance(steps := draft.setting(STEPS_OF[key]), int):
        return round(steps / min(multimode(clip.fps for clip in clips), default=Clip.fps), 2)
    return value


class SettingsForm(Form):
    """The settings with these keys, which it edits in the draft."""

    def __init__(self, draft: DesignDraft, heading: str, keys: Sequence[str]) -> None:
        super().__init__(heading)
        self._draft = draft
        for key in keys:
            self.add(key, title_of(key), description_of(key), setting_editor(key))
        self.edited.connect(draft.set_setting)

    def refresh(self, clips: Sequence[Clip]) -> None:
        draft, fixes = self._draft, self._draft.problems_in(Part.SETTINGS)
        self.setEnabled(not draft.file(SETTINGS_FILE).unreadable)
        for key, field in self.rows.items():
            if key != self._typing:
                offer_names(field.editor, key, draft, clips)
            idle = key in IDLE_WHEN and draft.setting(IDLE_WHEN[key][0]) == IDLE_WHEN[key][1]
            self.display(key, shown_setting(draft, key, clips), fixes.get(key, ""), shown=not idle)
