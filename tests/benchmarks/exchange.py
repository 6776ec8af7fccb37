"""Times reading tables, importing, merging and exporting, each beside a plain baseline.

Run as `python -m tests.benchmarks.exchange [--small]`. Each case runs in a process of its own,
which gives its CPU time and peak memory. `--small` leaves out the larger table and study.
"""

import resource
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from app.simulation import simulate
from study.declarations import columns
from study.folder import Study
from study.records import Response, Visit
from study.store.imports.history import undo_import
from study.store.merge import merge
from study.tables.export import export, layout
from study.tables.export.workbook import new_workbook
from study.tables.importing.comparisons import read_comparisons
from study.tables.importing.importing import import_table
from study.tables.importing.kinds import TABLE_KINDS
from study.tables.importing.storing.overlap import Relation
from study.trials.comparisons import Comparison
from study.trials.ratings import Rating

VISITS = (50, 5000)
TABLE_ROWS = (20_000, 200_000)
WORKBOOK_ROWS = 10_000


def sizes(both):
    return both[:1] if "--small" in sys.argv else both


def _timed(work, arguments):
    started = time.process_time()
    work(*arguments)
    seconds = time.process_time() - started
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def measure(work, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(_timed, work, arguments).result()


def show(name, ours, baseline=None, baseline_name=""):
    line = f"{name:<44}{ours[0]:7.2f} s {ours[1]:6.0f} MiB"
    if baseline:
        line += (
            f"   {ours[0] / baseline[0]:5.2f}× the time of {baseline_name} ({baseline[0]:.2f} s)"
        )
    print(line, flush=True)


def grow(study, copies):
    """Repeat every visit under new ids, which is much quicker than simulating more."""
    with study.open_store() as store, store.transaction():
        for kind in (Visit, Response, Rating, Comparison):
            last = store.scalar(f"SELECT max(rowid) FROM {kind.table}")
            names = [f"?1 || {n}" if n in ("id", "visit") else n for n in columns(kind)]
            for copy in range(1, copies):
                store.query(
                    f"INSERT INTO {kind.table} ({', '.join(columns(kind))}) "
                    f"SELECT {', '.join(names)} FROM {kind.table} WHERE rowid <= ?2",
                    [f"c{copy}", last],
                )


def votes(rows):
    rng = np.random.default_rng(rows)
    table = {"participant": [f"P{n}" for n in rng.integers(rows // 40, size=rows)]}
    for feature in ("speed", "effort", "clearance"):
        for side in ("left", "right"):
            table[f"{side}_{feature}"] = rng.normal(size=rows).round(5)
    table["outcome"] = rng.choice(["left", "right", "equal", "incomparable"], rows)
    return pd.DataFrame(table)


def dump_with_pandas(study, folder):
    """The store's raw tables, with no joins, scores, features or guards."""
    with closing(sqlite3.connect(study.store_file)) as connection:
        for table in ("visits", "responses", "ratings", "comparisons", "events", "clips"):
            rows = pd.read_sql(f"SELECT * FROM {table}", connection)
            rows.to_csv(folder / f"{table}.csv", index=False)


def load_with_pandas(files, database):
    """Unchecked rows into bare tables, with no keys."""
    with closing(sqlite3.connect(database)) as connection:
        for number, file in enumerate(files):
            pd.read_csv(file).to_sql(f"t{number}", connection, if_exists="replace")


def export_for_publication(study, folder):
    export(study, folder, publication=True)


def import_export(folder, into):
    for kind in TABLE_KINDS:
        import_table(kind, folder / layout.table_file(kind), into)


def import_related(file, into, **relation):
    import_table("comparisons", file, into, relation=Relation(**relation))


def time_rules(scratch, rows, into, plain):
    """What follows an import: a merge of its rows, a grown table, a corrected one and an undo."""
    merged, beside = Study.create(scratch / f"merged-{rows}"), (plain, "read_csv, to_sql")
    for name in ("merge them into a new study", "merge them again"):
        show(name, measure(merge, merged, [Study(into)]), *beside)
    table, file = votes(rows), scratch / f"{rows}.csv"
    pd.concat([table, votes(rows // 100)]).to_csv(file, index=False)
    show("import the table, 1% longer", measure(import_related, file, into), *beside)
    table.loc[0, "left_speed"] += 1
    table.to_csv(file, index=False)
    replace = partial(import_related, replace=True)
    show("replace it with a corrected one", measure(replace, file, into), *beside)
    show("undo that", measure(undo_import, Study(into), 3), *beside)


def time_tables(scratch):
    for rows in sizes(TABLE_ROWS):
        file, into = scratch / f"{rows}.csv", scratch / f"table-{rows}"
        votes(rows).to_csv(file, index=False)
        plain = measure(pd.read_csv, file)
        show(f"read {rows:,} comparisons", measure(read_comparisons, file), plain, "read_csv")
        plain = measure(load_with_pandas, [file], scratch / "plain.sqlite")
        for name in ("import them", "import them again"):
            show(name, measure(import_table, "comparisons", file, into), plain, "read_csv, to_sql")
        time_rules(scratch, rows, into, plain)
    file = scratch / "votes.xlsx"
    votes(WORKBOOK_ROWS).to_excel(file, index=False)
    ours, plain = measure(read_comparisons, file), measure(pd.read_excel, file)
    show(f"read {WORKBOOK_ROWS:,} comparisons from xlsx", ours, plain, "read_excel")


def write_workbook(table, file):
    with new_workbook(file) as workbook:
        workbook.add("votes", table)


def time_workbook(scratch):
    """pandas writes with XlsxWriter where that is installed, and otherwise with openpyxl."""
    table, file = votes(TABLE_ROWS[0]), scratch / "written.xlsx"
    ours, plain = measure(write_workbook, table, file), measure(table.to_excel, file)
    show(f"write {len(table):,} comparisons to xlsx", ours, plain, "to_excel")


def time_studies(scratch):
    study = Study.create(scratch / "study")
    list(simulate(study, VISITS[0]))
    for visits in sizes(VISITS):
        grow(study, visits // VISITS[0])
        out = scratch / f"export-{visits}"
        plain = measure(dump_with_pandas, study, scratch)
        show(f"export {visits:,} visits", measure(export, study, out), plain, "read_sql, to_csv")
        public = measure(export_for_publication, study, scratch / "public")
        show("export them for publication", public, plain, "read_sql, to_csv")
        files = [out / layout.table_file(kind) for kind in TABLE_KINDS]
        plain = measure(load_with_pandas, files, scratch / "plain.sqlite")
        ours = measure(import_export, out, scratch / f"copy-{visits}")
        show("import the export", ours, plain, "read_csv, to_sql")


def main():
    get_context("forkserver").set_forkserver_preload(
        ["app.simulation", "study.tables.importing.importing"]
    )
    with tempfile.TemporaryDirectory() as scratch:
        time_tables(Path(scratch))
        time_workbook(Path(scratch))
        time_studies(Path(scratch))


if __name__ == "__main__":
    main()
