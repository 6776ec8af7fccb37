"""Every text of a draft under its dotted key, in any language, whichever file holds it."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from app.analysis.visits import in_words
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.toml_text import Values
from study.design.design import WORDING_FILE, translation_file
from study.design.presets import PRESETS
from study.design.questions import ENDS_SEPARATOR, Item
from study.design.settings import Settings
from study.design.tomlfiles import flatten, read_toml
from study.design.wording import bundled_texts, label_key
from study.errors import StudyError
from study.tables.scales.rows import AGREEMENT

_LABELS = label_key("")
_IN_SETTINGS = ("consent.text", "debriefing.text")
_SCREENS = {
    "attract": "Start screen",
    "frame": "Every screen",
    "repeat": "Earlier visits",
    "overview": "Task introduction",
    "lock": "Staff's PIN",
    "items": "Question",
    "pages": "Page",
    "tasks": "Task",
}


@dataclass(frozen=True)
class TextRow:
    """A text that can be reworded. One that is not `needed` may go without a translation."""

    key: str
    where: str
    needed: bool


def text_rows(draft: DesignDraft, tasks: Collection[str]) -> list[TextRow]:
    """The researcher's own texts first, then the kiosk's, then those never shown here."""
    design = draft.design
    needed = dict.fromkeys(design.keys_to_translate(tasks))
    own = ["consent.text", *map(label_key, design.settings.consent.tick_boxes)]
    items = {item.id: item for item in design.questionnaire.items}
    for page in design.questionnaire.all_pages():
        own += [f"pages.{page.id}.title", f"pages.{page.id}.text"]
        for item in map(items.__getitem__, page.items):
            own += [f"items.{item.id}.text", *map(label_key, (*item.options, *item.ends))]
    own = [key for key in (*own, *design.own_texts) if key in design.own_texts]
    about_tasks = [f"tasks.{task}.{part}" for task in sorted(tasks) for part in ("name", "goal")]
    rest = [key for key in design.texts if not key.startswith("tasks.")]
    listed = dict.fromkeys(["language.name", *own, *about_tasks, *needed, *rest])
    derived = _made_from_ends(draft)
    return [TextRow(key, where_shown(key), key in needed) for key in listed if key not in derived]


def to_translate(draft: DesignDraft, tasks: Collection[str]) -> set[str]:
    """The keys of the texts whose translation is missing or out of date, in any language."""
    missing = draft.design.missing_translations(tasks).values()
    return {key for _, key in draft.outdated_translations()}.union(*missing) - _made_from_ends(
        draft
    )


def matching(draft: DesignDraft, rows: Sequence[TextRow], search: str) -> list[TextRow]:
    """The rows that hold every word of the search, in any language, case or accents."""
    words = _folded(search).split()

    def matches(row: TextRow) -> bool:
        said = (text_of(draft, row.key, language) for language in draft.design.languages)
        held = _folded(" ".join((row.key, row.where, *said)))
        return all(word in held for word in words)

    return [row for row in rows if not words or matches(row)]


def _folded(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def where_shown(key: str) -> str:
    """Such as "Consent › Agree"."""
    section, _, rest = key.partition(".")
    if key.startswith(_LABELS):
        return "Answer"
    if section == "conditions":
        name, _, inner = rest.partition(".")
        return f"{where_shown(inner)}, in {name}"
    name, _, part = rest.rpartition(".")
    name = "" if section == "pages" else name  # Its id is nowhere else in the window.
    screen = f"{_SCREENS.get(section) or in_words(section)} {name}".strip()
    return screen if section == "items" else f"{screen} › {in_words(part)}"


def text_of(draft: DesignDraft, key: str, language: str | None = None) -> str:
    """A text as it stands, or nothing. No `language` is the first."""
    if language and language in draft.design.translations:
        return str(draft.design.translations[language].get(key, ""))
    if (task := re.fullmatch(r"tasks\.(.+)\.name", key)) and key not in draft.design.texts:
        return draft.design.words().task_name(task[1])
    return str(draft.setting(key) if key in _IN_SETTINGS else draft.design.texts.get(key, ""))


def file_of(draft: DesignDraft, language: str | None) -> str:
    return (
        translation_file(language)
        if language and language in draft.design.translations
        else WORDING_FILE
    )


def set_text(draft: DesignDraft, key: str, text: str, language: str | None = None) -> str:
    """Returns the text's key, which for a label follows its words in the first language.

    Emptying one of the kiosk's own texts brings back the bundled one.
    """
    with draft.change((key, language)):
        if language in draft.design.translations:
            draft.file(file_of(draft, language)).set(key, text if text.strip() else None)
            if key.startswith(_LABELS):
                _translate_opposites(draft, key.removeprefix(_LABELS), language)
        elif key in _IN_SETTINGS:
            draft.set_setting(key, text)
        elif key.startswith(_LABELS):
            if label := " ".join(text.split("\n")).strip():
                _reword_label(draft, key.removeprefix(_LABELS), label)
                return label_key(label)
        elif found := next(((t, n) for k, t, n in _own_texts(draft) if k == key), None):
            found[0][found[1]] = text
        else:
            draft.file(WORDING_FILE).set(key, text if text.strip() else bundled_texts().get(key))
    return key


def move_texts(draft: DesignDraft, old: str, new: str | None) -> None:
    """Carry a text's translations and conditions' wordings to a new key. None drops them."""
    move_translations(draft, old, new)
    for condition in conditions_in(draft):
        if old in (wording := flatten(condition.get("wording", {}))):
            text, prefix = wording.pop(old), f"conditions.{condition['name']}."
            condition["wording"] = wording | ({new: text} if new else {})
            move_translations(draft, prefix + old, new and prefix + new)


def move_translations(draft: DesignDraft, old: str, new: str | None) -> None:
    for language, translated in draft.design.translations.items():
        if old in translated:
            file = draft.file(translation_file(language))
            file.set(old, None)
            if new and new not in translated:
                file.set(new, translated[old])


def conditions_in(draft: DesignDraft) -> list[Values]:
    return [condition for factor in draft.entries("factors") for condition in factor["conditions"]]


def add_language(draft: DesignDraft, code: str, name: str, first: str) -> None:
    """`first` is the code of the language that the study is written in, if it names none yet."""
    codes = list(draft.setting("languages")) or [first]
    if code.casefold() in map(str.casefold, codes):
        raise StudyError("The study already has this language.")
    if not all(re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*", c) for c in (first, code)):
        raise StudyError("Choose a language from the list, or type its code, such as es or pt-BR.")
    try:
        Settings(languages=(*codes, code))
    except ValidationError as error:
        raise StudyError(f"A study can have {len(codes)} languages at most.") from error
    with draft.change():
        draft.set_setting("languages", [*codes, code])
        file = draft.file(translation_file(code))
        ready = _ready_translations(draft, code)
        for key, text in {"language.name": name, **ready}.items():
            if file.get(key) is None:
                file.set(key, text)


def remove_language(draft: DesignDraft, code: str) -> None:
    """Its file stays in the folder, and comes back into use if the language is added again."""
    draft.set_setting("languages", [other for other in draft.setting("languages") if other != code])


def language_names(draft: DesignDraft) -> dict[str | None, str]:
    codes = draft.design.languages
    return {code: text_of(draft, "language.name", code) or str(code) for code in codes}


def _ready_translations(draft: DesignDraft, code: str) -> dict[str, str]:
    """What the presets have translated, of the standard texts that this study has not reworded.

    A preset's own answers are left out: their endings agree with its questions.
    """
    labels = set(map(label_key, (*AGREEMENT, *Settings().consent.tick_boxes)))
    texts, bundled = draft.design.texts, bundled_texts()
    return {
        key: text
        for path in PRESETS.glob(f"*/{translation_file(code)}")
        for key, text in flatten(read_toml(path)).items()
        if key in labels or (key in bundled and texts[key] == bundled[key])
    }


def _own_texts(draft: DesignDraft) -> Iterator[tuple[str, Values, str]]:
    """Each text of an item, a page or a condition: its key, and the table and name it is under."""
    for item in draft.entries("items"):
        yield f"items.{item['id']}.text", item, "text"
    for page in draft.entries("pages"):
        yield from ((f"pages.{page['id']}.{part}", page, part) for part in ("title", "text"))
    for condition in conditions_in(draft):
        if "wording" in condition:
            wording = condition["wording"] = flatten(condition["wording"])
            yield from ((f"conditions.{condition['name']}.{k}", wording, k) for k in wording)


def _translate_opposites(draft: DesignDraft, label: str, language: str | None) -> None:
    """A question that is only its two ends needs no translation but theirs."""
    file = draft.file(file_of(draft, language))
    for item in draft.entries("items"):
        if label in item.get("ends", ()) and _is_only_its_ends(item):
            ends = [file.get(label_key(end)) for end in item["ends"]]
            file.set(f"items.{item['id']}.text", ENDS_SEPARATOR.join(ends) if all(ends) else None)


def _made_from_ends(draft: DesignDraft) -> set[str]:
    """The keys of those questions, but for any whose ends were translated before it was added."""
    return {
        key
        for item in draft.design.questionnaire.items
        if item.is_only_its_ends and (key := f"items.{item.id}.text")
        if all(
            key in texts or not all(label_key(end) in texts for end in item.ends)
            for texts in draft.design.translations.values()
        )
    }


def _is_only_its_ends(item: Values) -> bool:
    return Item.model_construct(**item).is_only_its_ends


def _reword_label(draft: DesignDraft, old: str, new: str) -> None:
    def reworded(labels: list[str]) -> list[str]:
        return [new if label == old else label for label in labels]

    draft.set_setting("consent.tick_boxes", reworded(draft.setting("consent.tick_boxes")))
    for item in draft.entries("items"):
        follows = _is_only_its_ends(item)
        item |= {n: reworded(item[n]) for n in ("options", "ends", "right") if n in item}
        if follows:
            item["text"] = ENDS_SEPARATOR.join(item["ends"])
    move_translations(draft, label_key(old), label_key(new))
