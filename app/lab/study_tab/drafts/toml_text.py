"""Writing new values into a TOML file's text, so that its comments and layout stay."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AoT, Null, Table

from study.design.tomlfiles import toml_value

Values = dict[str, Any]


def rewritten(text: str, values: Values, former_names: Mapping[str, str]) -> str:
    """`text` changed to hold `values`. The comments above a table move, and go, with it.

    A table in a list is known by its `id` or `name`. `former_names` has those that have changed.
    """
    document = tomlkit.parse(text.rstrip("\n") + "\n")
    above, closing = _detach_comments(document)
    _update(document, tomllib.loads(text), values, former_names)
    for table in _headed_tables(document):
        comments = next((comments for known, comments in above if known is table), "")
        table.trivia.indent = comments if comments.startswith("\n") else "\n" + comments
    return (document.as_string() + closing).lstrip("\n")


def _update(table: Any, old: Values, new: Values, former_names: Mapping[str, str]) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if key in old and old[key] == value:
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value, former_names)
        elif key in old and isinstance(table[key], AoT) and value:
            _update_list(table[key], old[key], value, former_names)
        else:
            table[key] = _written(value)


def _update_list(
    tables: AoT, old: list[Values], new: list[Values], former_names: Mapping[str, str]
) -> None:
    known = {_name(values): (table, values) for table, values in zip(tables.body, old, strict=True)}
    kept = []
    for values in new:
        name = _name(values)
        if found := known.pop(name, None) or known.pop(former_names.get(name, name), None):
            _update(*found, values, former_names)
        kept.append(found[0] if found else _written(values))
    tables.body[:] = kept


def _name(values: Values) -> str:
    return str(values.get("id", values.get("name")))


def _written(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.table()
        table.update({key: _written(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return AoT([_written(entry) for entry in value], parsed=True)
    return toml_value(value)


def _lines(container: Container) -> Iterator[tuple[Container, int] | Table | None]:
    """In the file's order: where a comment or gap is, a table's heading, or None for a value."""
    for index, (key, item) in enumerate(container.body):
        if key is None:
            yield container, index
        elif isinstance(item, Table | AoT) and not key.is_dotted():
            for table in item.body if isinstance(item, AoT) else [item]:
                if isinstance(item, AoT) or not table.is_super_table():
                    yield table
                yield from _lines(table.value)
        else:
            yield None


def _headed_tables(document: Container) -> list[Table]:
    return [line for line in _lines(document) if isinstance(line, Table)]


def _detach_comments(document: Container) -> tuple[list[tuple[Table, str]], str]:
    """Take out the comments above each heading, and those that close the file.

    tomlkit keeps them at the end of the table before. The file's opening paragraphs stay.
    """

    def take(places: list[tuple[Container, int]]) -> str:
        if places and places[0][0] is document and places[0][1] == 0:
            gaps = [n for n, (_, i) in enumerate(places) if not _text(document, i).strip()]
            places = places[gaps[-1] :] if gaps else []
        text = "".join(_text(*place) for place in places)
        for container, index in places:
            container.body[index] = None, Null()
        return text

    above, pending = [], []
    for line in _lines(document):
        if isinstance(line, tuple):
            pending.append(line)
            continue
        if line is not None:
            above.append((line, take(pending) + line.trivia.indent))
        pending = []
    return above, take(pending)


def _text(container: Container, index: int) -> str:
    return container.body[index][1].as_string()
