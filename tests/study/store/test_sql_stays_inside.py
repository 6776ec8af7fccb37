import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
SQL = re.compile(
    r"\b(SELECT|INSERT INTO|DELETE FROM|UPDATE \S+ SET|PRAGMA) |import sqlite3"
    r"|store\.(query|scalar|connection)\b"
)


def test_no_sql_stands_outside_the_store():
    files = [path for package in ("app", "study") for path in (ROOT / package).rglob("*.py")]
    with_sql = [path for path in files if SQL.search(path.read_text(encoding="utf-8"))]
    assert with_sql
    assert [path for path in with_sql if ROOT / "study" / "store" not in path.parents] == []
