"""A study's whole design: its files read together, and what they mean for one visit."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from study.design.conditions import PAUSING
from study.design.questionnaire import Page, Questionnaire, When, read_questionnaire
from study.design.settings import Settings
from study.design.tomlfiles import Mistake, MistakesError, flatten, read_toml, validate
from study.design.wording import Wording, bundled_texts, label_key, task_mistakes, wording_mistakes
from study.errors import StudyError
from study.trials import TRIAL_KINDS

SETTINGS_FILE = "study.toml"
QUESTIONNAIRE_FILE = "questionnaire.toml"
WORDING_FILE = "wording.toml"
_MOST_NAMED = 12
# Shown before anybody has a condition, or the same for all by their nature.
SAME_IN_EVERY_CONDITION = ("language.", "attract.", "consent.", "lock.", "items.", "labels.")
# The staff read these, in the first language; and these have a default that suits any language.
_NEEDS_NO_TRANSLATION = ("lock.", "frame.preview", "language.direction", "language.digits")


def translation_file(language: str) -> str:
    return f"wording.{language}.toml"


@dataclass(frozen=True)
class Design:
    """What a researcher wrote.

    Every text has a dotted key (see `texts`). `wording` holds those that `wording.toml` sets, and
    `translations` those of each language after the first, by its code.
    """

    settings: Settings
    questionnaire: Questionnaire = field(default_factory=Questionnaire)
    wording: Mapping[str, str] = field(default_factory=dict)
    translations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def languages(self) -> tuple[str | None, ...]:
        """Their codes. A study that names none has one language, which is None."""
        return self.settings.languages or (None,)

    @property
    def asked(self) -> Questionnaire:
        """The questionnaire, or an empty one if it is switched off."""
        return self.questionnaire if self.settings.visit.questionnaire else Questionnaire()

    def pages(self, condition: str | None, when: When) -> list[Page]:
        """The pages that somebody in this condition sees at this place, in order."""
        levels = {PAUSING: self.settings.ratings.conditions[0], **self.settings.levels(condition)}

        def sees(page: Page) -> bool:
            if not page.conditions:
                return True
            factors = {self.settings.factor_of.get(name) for name in page.conditions}
            return all(levels.get(factor or "") in page.conditions for factor in factors)

        return [page for page in self._all_pages if page.when == when and sees(page)]

    @cached_property
    def _all_pages(self) -> list[Page]:
        return self.asked.all_pages()

    def pages_never_shown(self) -> list[Page]:
        """Those that follow rated clips, and are only in conditions that rate none."""
        places = (When.AFTER_CLIP, When.AFTER_AGENT)
        shown = {
            page.id
            for condition in self.settings.condition_names
            if self.settings.in_condition(condition).ratings.rollouts
            for when in places
            for page in self.pages(condition, when)
        }
        return [page for page in self.asked.pages if page.when in places and page.id not in shown]

    def groups_by_agent(self, condition: str | None) -> bool:
        """Whether each agent's clips are rated together."""
        asked_for = self.settings.in_condition(condition).ratings.by_agent
        return asked_for or bool(self.pages(condition, When.AFTER_AGENT))

    @cached_property
    def own_texts(self) -> dict[str, str]:
        """The texts in `study.toml` and `questionnaire.toml`, by key.

        Options, ends and tick-boxes are keyed by their own words, so that one translation serves
        every item, and moving an option cannot put another's translation on it.
        """
        settings, items = self.settings, self.questionnaire.items
        texts = {"consent.text": settings.consent.text, "debriefing.text": settings.debriefing.text}
        for page in self.questionnaire.pages:
            texts |= {f"pages.{page.id}.title": page.title, f"pages.{page.id}.text": page.text}
        texts |= {f"items.{item.id}.text": item.text for item in items}
        labels = [*settings.consent.tick_boxes, *(s for i in items for s in (*i.options, *i.ends))]
        texts |= {label_key(label): label for label in labels}
        for condition in settings.named_conditions:
            texts |= {f"conditions.{condition.name}.{k}": v for k, v in condition.wording.items()}
        optional = ("debriefing.", "pages.", label_key(""))
        return {k: text for k, text in texts.items() if text.strip() or not k.startswith(optional)}

    @cached_property
    def texts(self) -> dict[str, str]:
        """Every text in the first language, by key."""
        return {**bundled_texts(), **self.wording, **self.own_texts}

    def words(self, language: str | None = None, condition: str | None = None) -> Wording:
        """What somebody reads. A text with no translation stays in the first language."""
        texts = dict(self.texts)
        if language and language in self.translations:
            script = {k: v for k, v in bundled_texts().items() if k.startswith("language.")}
            texts |= {**script, "language.name": language, **self.translations[language]}
        levels = self.settings.levels(condition).values()
        for level in self.settings.named_conditions:
            if level.name in levels:
                texts |= {key: texts[f"conditions.{level.name}.{key}"] for key in level.wording}
        return Wording(texts)

    def keys_to_translate(self, tasks: Collection[str]) -> list[str]:
        """The keys of the texts that participants can meet, in a study with these tasks."""
        variants = [self.settings.in_condition(name) for name in self.settings.condition_names]
        unused = {
            "repeat.": not self.settings.visit.ask_repeat,
            "practice.": not any(settings.visit.practice for settings in variants),
            **{f"{kind.name}.": not any(map(kind.is_asked, variants)) for kind in TRIAL_KINDS},
            "debriefing.": not self.settings.debriefing.text,
            **dict.fromkeys(("questionnaire.", "items.", "pages."), not self.asked.all_pages()),
        }
        left_out = (*_NEEDS_NO_TRANSLATION, "tasks.", "other_tasks.", *filter(unused.get, unused))
        keys = [key for key in self.texts if not key.startswith(left_out)]
        for task in sorted(tasks):
            for part in ("name", "goal"):
                own, shared = f"tasks.{task}.{part}", f"other_tasks.{part}"
                # A task with no name is shown under its label, which is in the first language.
                shows_label = part == "name" and "{task}" in self.texts[shared]
                keys.append(own if own in self.texts or shows_label else shared)
        labels = label_key("")
        return [
            key
            for key in dict.fromkeys(keys)
            if not key.startswith(labels) or any(map(str.isalpha, self.texts[key]))
        ]

    def missing_translations(self, tasks: Collection[str]) -> dict[str, list[str]]:
        """For each language that lacks any, the keys that it lacks."""
        needed = self.keys_to_translate(tasks)
        missing = {
            language: [key for key in needed if key not in texts]
            for language, texts in self.translations.items()
        }
        return {language: keys for language, keys in missing.items() if keys}

    def require_tasks(self, tasks: Collection[str], folder: Path) -> None:
        """Refuse wording that was meant for one of these tasks, but misnames it."""
        files = {translation_file(code): texts for code, texts in self.translations.items()}
        for file, texts in {WORDING_FILE: self.wording, **files}.items():
            if mistakes := task_mistakes(texts, tasks):
                raise MistakesError(folder / file, mistakes)

    def require_translations(self, tasks: Collection[str], folder: Path) -> None:
        gaps = [
            f"{folder / translation_file(language)}: has no translation of "
            + ", ".join(keys[:_MOST_NAMED])
            + (f", and {len(keys) - _MOST_NAMED} more." if len(keys) > _MOST_NAMED else ".")
            for language, keys in self.missing_translations(tasks).items()
        ]
        if gaps:
            raise StudyError("\n".join(gaps))

    def mistakes(self) -> dict[str, list[Mistake]]:
        """What the files get wrong about each other, by the name of the file to mend."""
        found = {
            WORDING_FILE: wording_mistakes(self.wording, bundled_texts()),
            SETTINGS_FILE: list(self._condition_mistakes()),
            QUESTIONNAIRE_FILE: list(self._page_mistakes()),
        }
        if not any(found.values()):
            for language, texts in self.translations.items():
                # The translation of something since removed or reworded does no harm.
                own = ("items.", "pages.", "labels.", "conditions.", "debriefing.text")
                known = {key: "" for key in texts if key.startswith(own)} | self.texts
                found[translation_file(language)] = wording_mistakes(texts, known)
        return {file: mistakes for file, mistakes in found.items() if mistakes}

    def _condition_mistakes(self) -> Iterator[Mistake]:
        for condition in self.settings.named_conditions:
            fixed = [key for key in condition.wording if key.startswith(SAME_IN_EVERY_CONDITION)]
            wrong = [Mistake(key, "is the same in every condition.") for key in fixed]
            for mistake in wrong or wording_mistakes(condition.wording, self.texts):
                yield Mistake("factors", f"{condition.name}: {mistake.key}: {mistake.fix}")

    def _page_mistakes(self) -> Iterator[Mistake]:
        known = self.settings.factor_of
        for number, page in enumerate(self.questionnaire.pages, 1):
            for name in page.conditions:
                if name not in known:
                    listed = ", ".join(known)
                    fix = f"study.toml has no condition {name!r}. It has {listed}."
                    yield Mistake(f"pages.{number}.conditions", fix)
        twice = {
            (item, when)
            for condition in self.settings.condition_names
            for when in When
            for item, count in Counter(
                item for page in self.pages(condition, when) for item in page.items
            ).items()
            if count > 1
        }
        for item, when in sorted(twice):
            yield Mistake("pages", f'the item {item!r} is asked twice with when = "{when}".')


def read_design(folder: Path) -> Design:
    """Raises a `StudyError` that names the first file with a mistake in it."""
    settings = validate(Settings, read_toml(folder / SETTINGS_FILE), folder / SETTINGS_FILE)
    try:
        questionnaire = read_questionnaire(folder / QUESTIONNAIRE_FILE)
    except StudyError:
        if settings.visit.questionnaire:
            raise
        questionnaire = Questionnaire()  # Nobody is to be asked it.
    files = {code: folder / translation_file(code) for code in settings.languages[1:]}
    design = Design(
        settings,
        questionnaire,
        flatten(read_toml(folder / WORDING_FILE)),
        {code: flatten(read_toml(path)) if path.exists() else {} for code, path in files.items()},
    )
    for file, mistakes in design.mistakes().items():
        raise MistakesError(folder / file, mistakes)
    return design
