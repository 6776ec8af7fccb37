"""When two names in a table, of people, clips or tasks, are the same name."""

import unicodedata

import pandas as pd

from study.plurals import listing
from study.tables.reading.table import Table


def name_key(name: str) -> str:
    """Spreadsheets change letter case and drop leading zeros, so neither tells two names apart."""
    name = unicodedata.normalize("NFKC", name)
    return name.lstrip("0") or "0" if name.isdecimal() else " ".join(name.casefold().split())


def distinct_names(names: pd.Series) -> list[str]:
    """In order of appearance, without the missing ones."""
    return [name for name in pd.unique(names.to_numpy()) if isinstance(name, str)]


def one_spelling(table: Table, names: pd.Series) -> pd.Series:
    """The names, each as it was first spelt."""
    first: dict[str, str] = {}
    spelt = {name: first.setdefault(name_key(name), name) for name in distinct_names(names)}
    if changed := [name for name, spelling in spelt.items() if name != spelling]:
        table.notes.append(
            f"Names that differ only in case, spacing or leading zeros are one: {listing(changed)}."
        )
        return names.map(spelt).astype(object)
    return names
