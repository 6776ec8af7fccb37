"""Whatever table is declared is stored, merged and erased, with no list kept by hand."""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

import study
from study.declarations import Holds, Record, VisitId, columns, declared_columns
from study.records import Visit
from study.store import Store, schema
from study.store.copying import copy_rows


def fill(store):
    """Put a made-up row in each table, with every column set. Each row's key is 'k'."""
    store.query("PRAGMA ignore_check_constraints = ON")
    samples = {str: "k", int: 1, bool: True, float: 0.5, bytes: b"k"}
    for kind in schema.TABLES:
        store.add_rows(kind, columns(kind), [[samples[c.type] for c in declared_columns(kind)]])


@pytest.fixture
def filled(tmp_path):
    with Store.create(tmp_path / "filled.sqlite") as store:
        fill(store)
        yield store


def test_every_record_in_the_source_is_a_table_of_the_schema():
    root = Path(study.__file__).parent
    for path in root.rglob("*.py"):
        if re.search(r'^    table\b.* = "', path.read_text(encoding="utf-8"), re.MULTILINE):
            name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            for kind in vars(importlib.import_module(name)).values():
                if isinstance(kind, type) and issubclass(kind, Record) and hasattr(kind, "table"):
                    assert kind in schema.TABLES


def test_copying_brings_every_column_of_every_personal_and_shared_table(filled, tmp_path):
    with Store.create(tmp_path / "target.sqlite") as target:
        target.query("PRAGMA ignore_check_constraints = ON")
        copy_rows(filled, target)
        for kind in schema.TABLES:
            travels = kind.holds in (Holds.PERSONAL, Holds.SHARED)
            assert target.rows(kind) == (filled.rows(kind) if travels else []), kind.table
        assert not any(copy_rows(filled, target).values())


def test_copying_brings_nothing_of_a_visit_that_the_target_deleted(filled, tmp_path):
    with Store.create(tmp_path / "target.sqlite") as target:
        target.query("PRAGMA ignore_check_constraints = ON")
        target.delete_visit("k")
        copy_rows(filled, target)
        assert not any(target.count(k) for k in schema.TABLES if k.holds is Holds.PERSONAL)


def test_deleting_a_visit_empties_every_personal_and_derived_table(filled):
    filled.delete_visit("k")
    for kind in schema.TABLES:
        erased = kind.holds in (Holds.PERSONAL, Holds.DERIVED)
        assert bool(filled.count(kind)) != erased, kind.table


def test_a_table_that_erasure_would_miss_cannot_be_declared():
    @dataclass(frozen=True, kw_only=True)
    class Remark(Record):
        table = "remarks"
        id: str
        visit: str

    @dataclass(frozen=True, kw_only=True)
    class LinkedRemark(Remark):
        visit: VisitId

    with pytest.raises(TypeError, match="remarks: needs a `VisitId`"):
        schema.in_order([*schema.TABLES, Remark])
    order = schema.in_order([LinkedRemark, *schema.TABLES])
    assert order.index(Visit) < order.index(LinkedRemark)
