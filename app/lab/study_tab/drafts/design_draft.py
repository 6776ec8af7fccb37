"""A study's files as they are being edited together, with Undo."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from app.lab.study_tab.drafts.fields import FIELDS, default_of
from app.lab.study_tab.drafts.file_draft import FileDraft, copied
from app.lab.study_tab.drafts.problems import (
    Part,
    Problem,
    entry_problem,
    file_problem,
    in_plain_words,
    settings_problem,
)
from app.lab.study_tab.drafts.toml_text import Values
from study.design.design import (
    QUESTIONNAIRE_FILE,
    SETTINGS_FILE,
    WORDING_FILE,
    Design,
    translation_file,
)
from study.design.questionnaire import Page, Questionnaire
from study.design.questions import Item
from study.design.settings import Settings
from study.design.tomlfiles import Mistake, MistakesError, Model, flatten, validate, write_text
from study.errors import StudyError
from study.folder import Study

_MOST_UNDONE = 100


class DesignDraft:
    """A study's design with the edits that are not saved yet. `on_change` is told of each.

    `design` is always there to be shown, but only fit to run while there are no `problems`: it
    then holds unchecked items and pages, and the last settings that were right.
    """

    def __init__(self, study: Study, on_change: Callable[[], object] = lambda: None) -> None:
        self._on_change = on_change
        self._depth = 0
        self.open(study)

    def open(self, study: Study) -> None:
        self.study = study
        self._files: dict[str, FileDraft] = {}
        self._history: list[tuple[object, dict[str, Values]]] = []
        self.design = Design(Settings())
        self.problems: list[Problem] = []
        self._note_saved()
        self._check()

    def file(self, name: str) -> FileDraft:
        if name not in self._files:
            self._files[name] = FileDraft(self.study.folder / name)
        return self._files[name]

    @property
    def files(self) -> list[FileDraft]:
        translations = map(translation_file, self.design.settings.languages[1:])
        names = SETTINGS_FILE, QUESTIONNAIRE_FILE, WORDING_FILE, *translations
        return [self.file(name) for name in names]

    @property
    def edited(self) -> bool:
        return any(file.edited for file in self.files)

    def entries(self, name: str) -> list[Values]:
        """The `items`, `pages` or `factors`. There are none while only the text can mend them."""
        file = SETTINGS_FILE if name == "factors" else QUESTIONNAIRE_FILE
        return [] if self.needs_text_editor(file) else self.file(file).values.get(name, [])

    def needs_text_editor(self, file: str) -> bool:
        return bool(self.problems_in(Part.FILE, file))

    def problems_in(self, part: Part, name: str = "") -> dict[str, str]:
        """What to say beside each field of one item, page or condition, or of the settings."""
        here = (p for p in reversed(self.problems) if (p.part, p.name) == (part, name))
        return {problem.field: problem.text for problem in here}

    def outdated_translations(self) -> list[tuple[str, str]]:
        """The language and key of each translation whose original alone has been reworded."""
        saved, now = self._saved_design, self.design
        if saved is None:
            return []
        reworded = [key for key, text in now.texts.items() if saved.texts.get(key, text) != text]
        return [
            (language, key)
            for language, texts in now.translations.items()
            for key in reworded
            if key in texts
            and texts[key] == saved.translations.get(language, {}).get(key)
            and not key.startswith("language.")
        ]

    def setting(self, key: str) -> Any:
        return self.file(SETTINGS_FILE).get(key, default_of(FIELDS[key]))

    def set_setting(self, key: str, value: Any) -> None:
        with self.change(key):
            self.file(SETTINGS_FILE).set(key, value, default_of(FIELDS[key]))

    @contextmanager
    def change(self, field: object = None) -> Iterator[None]:
        """Surrounds an edit. Those in a row to one `field`, as in typing, are undone together."""
        if self._depth:
            yield
            return
        before = {name: copied(file.values) for name, file in self._files.items()}
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
        continued = field is not None and self._history and self._history[-1][0] == field
        if not continued and any(f.values != before.get(n) for n, f in self._files.items()):
            self._history = [*self._history[-_MOST_UNDONE:], (field, before)]
        self._changed()

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def undo(self) -> None:
        if self._history:
            before = self._history.pop()[1]
            for name, file in self._files.items():
                file.values = before.get(name, copied(file.saved))
            self._changed()

    def reload(self) -> None:
        """Take in what other programs have changed, and keep the edits."""
        self._take_in_files()
        self._changed()

    def revert(self) -> None:
        for file in self._files.values():
            file.revert()
        self._history = []
        self.reload()

    def blocking_problems(self) -> list[Problem]:
        """Those that forbid saving. A broken file that is not edited holds no other back."""
        return [p for p in self.problems if p.part != Part.FILE or self.file(p.name).edited]

    def save(self) -> None:
        if self._take_in_files():
            self._changed()
        if self.edited and (problems := self.blocking_problems()):
            raise StudyError(problems[0].text)
        for path, text in [(file.path, file.text()) for file in self.files if file.edited]:
            write_text(path, text)
        self.revert()

    def _take_in_files(self) -> bool:
        """Whether any had changed, or cannot be read."""
        if changed := [file for file in self._files.values() if file.reload()]:
            self._history = []  # Going back would undo the other program's change too.
            self._note_saved()
        return bool(changed) or any(file.unreadable for file in self._files.values())

    def _changed(self) -> None:
        self._check()
        self._on_change()

    def _note_saved(self) -> None:
        try:
            self._saved_design: Design | None = self.study.design()
        except StudyError:
            self._saved_design = None
        # The outline rests on sound ids and lists, so it takes on no file that was saved wrong.
        _, self._saved_mistakes = _validated(Questionnaire, self.file(QUESTIONNAIRE_FILE).saved)

    def _check(self) -> None:
        self.problems = [file_problem(QUESTIONNAIRE_FILE, m) for m in self._saved_mistakes]
        settings, mistakes = _validated(Settings, self.file(SETTINGS_FILE).values)
        conditions = _condition_names(self.file(SETTINGS_FILE).values)
        self.problems += [settings_problem(mistake, conditions) for mistake in mistakes]
        items = tuple(self._checked(Part.ITEM, Item, values) for values in self.entries("items"))
        pages = tuple(self._checked(Part.PAGE, Page, values) for values in self.entries("pages"))
        shown = settings or self.design.settings
        if not (settings or self.needs_text_editor(SETTINGS_FILE)):
            shown = shown.model_copy(update={"languages": tuple(self.setting("languages"))})
        self.design = Design(
            shown,
            Questionnaire.model_construct(items=items, pages=pages),
            flatten(self.file(WORDING_FILE).values),
            {c: flatten(self.file(translation_file(c)).values) for c in shown.languages[1:]},
        )
        self.problems += [
            Problem(Part.FILE, file.path.name, "", file.unreadable)
            for file in self.files
            if file.unreadable
        ]
        if settings and not any(problem.part == Part.FILE for problem in self.problems):
            for file, mistakes in self.design.mistakes().items():
                self.problems += [self._placed(file, mistake, conditions) for mistake in mistakes]

    def _checked(self, part: Part, model: type[Model], values: Values) -> Model:
        checked, mistakes = _validated(model, values)
        self.problems += [entry_problem(part, values["id"], model, m) for m in mistakes]
        return checked or model.model_construct(**values)

    def _placed(self, file: str, mistake: Mistake, conditions: list[str]) -> Problem:
        """A mistake that one file makes about another."""
        words = in_plain_words(mistake.fix)
        if file == SETTINGS_FILE:
            return settings_problem(mistake, conditions)
        if file == QUESTIONNAIRE_FILE:
            if mistake.key.endswith(".conditions"):
                page = self.entries("pages")[int(mistake.key.split(".")[1]) - 1]
                return Problem(Part.PAGE, page["id"], "conditions", words)
            for item in self.entries("items"):
                if repr(item["id"]) in mistake.fix:
                    return Problem(Part.ITEM, item["id"], "text", words)
        elif mistake.key in self.design.texts and not mistake.fix.startswith("unknown key"):
            return Problem(Part.WORDING, file, mistake.key, words)
        return file_problem(file, mistake)


def _validated(model: type[Model], values: Values) -> tuple[Model | None, list[Mistake]]:
    try:
        return validate(model, values, ""), []
    except MistakesError as error:
        return None, error.mistakes


def _condition_names(settings: Values) -> list[str]:
    try:
        return [c["name"] for factor in settings.get("factors", ()) for c in factor["conditions"]]
    except (KeyError, TypeError):
        return []
