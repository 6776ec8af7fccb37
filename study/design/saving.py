"""Writing an edited design back to its files, with their comments and layout kept."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Comment, Table, Whitespace

from study.design.design import (
    QUESTIONNAIRE_FILE,
    SETTINGS_FILE,
    WORDING_FILE,
    Design,
    translation_file,
)
from study.design.questionnaire import Questionnaire
from study.design.settings import Settings
from study.design.tomlfiles import (
    MistakesError,
    read_text,
    read_toml,
    toml_value,
    validate,
    write_text,
)

Values = Mapping[str, Any]


def save_design(folder: Path, old: Design, new: Design) -> None:
    """Write what differs between `old`, as it was read, and `new`.

    Whatever else has changed in the files since then stays. On a mistake, nothing is written.
    """
    for file, mistakes in new.mistakes().items():
        raise MistakesError(folder / file, mistakes)
    before, texts = _contents(old), {}
    for file, values in _contents(new).items():
        if values != before.get(file):
            texts[file] = _rewritten(folder / file, before.get(file, {}), values)
    for file, model in ((SETTINGS_FILE, Settings), (QUESTIONNAIRE_FILE, Questionnaire)):
        if file in texts:
            validate(model, tomllib.loads(texts[file]), folder / file)
    for file, text in texts.items():
        write_text(folder / file, text)


def _contents(design: Design) -> dict[str, Values]:
    """What each file holds, by its name."""
    settings = design.settings.model_dump(mode="json")
    # Every setting has its line and comment, but a list's entries hold only what they set.
    settings["factors"] = [
        factor.model_dump(mode="json", exclude_defaults=True) for factor in design.settings.factors
    ]
    return {
        **{translation_file(code): _nested(texts) for code, texts in design.translations.items()},
        WORDING_FILE: _nested(design.wording),
        QUESTIONNAIRE_FILE: design.questionnaire.model_dump(mode="json", exclude_defaults=True),
        SETTINGS_FILE: settings,
    }


def _nested(texts: Mapping[str, str]) -> Values:
    """Dotted keys as tables. A dot in a researcher's own name or label divides nothing."""
    tables: dict[str, Any] = {}
    for key, text in texts.items():
        section, _, rest = key.partition(".")
        table = tables.setdefault(section, {})
        if section in ("tasks", "items", "pages"):
            name, _, rest = rest.rpartition(".")
            table = table.setdefault(name, {})
        table[rest] = text
    return tables


def _rewritten(path: Path, old: Values, new: Values) -> str:
    document = tomlkit.document()
    if path.exists():
        read_toml(path)  # If it is bad, this names the cause.
        document = tomlkit.parse(read_text(path).rstrip("\n") + "\n")
    _attach_comments(document)
    _apply(document, old, new)
    return tomlkit.dumps(document)


def _attach_comments(document: tomlkit.TOMLDocument) -> None:
    """Give each entry of a list the comments above it, which tomlkit leaves with the one before."""
    previous: Table | None = None
    for _, item in document.body:
        for table in item if isinstance(item, AoT) else [item]:
            if isinstance(table, Table):
                body = previous.value.body if previous and isinstance(item, AoT) else []
                while body and isinstance(body[-1][1], Comment | Whitespace):
                    table.trivia.indent = body.pop()[1].as_string() + table.trivia.indent
                previous = table


def _apply(table: Any, old: Values, new: Values) -> None:
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        was = old.get(key)
        if value == was:
            continue
        if isinstance(value, dict) and _holds_keys(table.get(key), was or {}):
            _apply(table[key], was or {}, value)
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            _apply_to_entries(table, key, was or [], value)
        elif value == [] and isinstance(table.get(key), AoT):
            del table[key]
        else:
            table[key] = _as_written(value)


def _holds_keys(table: object, old: Values) -> bool:
    """Whether the file spells a table's keys as `old` does: `a.b` is one key or two."""
    return isinstance(table, dict) and all(key in table for key in old if "." in key)


def _as_written(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_written(inner) for key, inner in value.items()}
    return toml_value(value)


def _apply_to_entries(table: Any, key: str, old: Sequence[Values], new: Sequence[Values]) -> None:
    """Items, pages, factors or conditions. Each keeps its comments when it is moved or renamed."""

    def name(entry: Values) -> str:
        return str(entry.get("id") or entry.get("name"))

    listed = table.get(key)
    written = {name(entry): entry for entry in listed} if isinstance(listed, AoT) else {}
    was, kept = {name(entry): entry for entry in old}, {name(entry) for entry in new}
    entries = []
    for place, entry in enumerate(new):
        renamed = name(entry) not in was and place < len(old) and name(old[place]) not in kept
        source = name(old[place]) if renamed else name(entry)
        own = written.pop(source, None)
        if own is None:
            entries.append(own := tomlkit.table())
            own.trivia.indent = "\n"
            _apply(own, {}, entry)
        else:
            entries.append(own)
            _apply(own, was.get(source, {}), entry)
    entries += [entry for source, entry in written.items() if source not in was]
    if isinstance(listed, AoT):
        listed.body[:] = entries
    else:
        table.pop(key, None)
        table[key] = AoT(entries, parsed=True)
