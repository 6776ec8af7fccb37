"""The long tasks that the window starts. Most return the sentence that reports their result."""

from collections.abc import Generator, Sequence
from pathlib import Path

from app.analysis.findings import Figure, Progress, Table
from study.errors import StudyError
from study.folder import Study
from study.outputs import require_safe_output
from study.store import backups, erasure

Steps = Generator[Progress, None, str]


def create(folder: Path, preset: str, title: str) -> Path:
    Study.create(folder, preset).change_settings({"title": title})
    return folder


def export(folder: Path, target: Path, publication: bool) -> str:
    from app.analysis.results.r_script import export_with_script

    return str(export_with_script(Study.open(folder), target, publication=publication))


def report(folder: Path, file: Path) -> Steps:
    from app.report.writing import write_report

    yield from write_report(folder, file)
    return f"Wrote {file}."


def save_finding(finding: Figure | Table, file: Path, simulated: bool, width_mm: float = 0) -> str:
    """Write a PNG, SVG or CSV file, by its ending; or, given a width, a PDF."""
    from app.plots.rows import tidy_rows
    from study.tables.spreadsheet import write_rows

    if isinstance(finding, Table) or file.suffix.lower() == ".csv":
        header, rows = tidy_rows(finding, simulated=simulated)
        require_safe_output(file, header)
        write_rows(header, rows, file)
    else:
        from app.plots.export import pdf, png, svg

        require_safe_output(file)
        if width_mm:
            file.write_bytes(pdf(finding, width_mm, simulated=simulated))
        elif file.suffix.lower() == ".svg":
            file.write_text(svg(finding, simulated=simulated), encoding="utf-8")
        else:
            file.write_bytes(png(finding, simulated=simulated))
    return f"Wrote {file}."


def import_charm(source: Path, folder: Path, title: str) -> Steps:
    from app.analysis.charm import import_charm

    said = []
    for finding in import_charm(source, folder):
        if isinstance(finding, Progress):
            yield finding
        else:
            said.append(finding.text)
    Study(folder).change_settings({"title": title})
    return "\n".join(said)


def check(folder: Path) -> str:
    from study.check import check

    checked = check(Study.open(folder))
    if checked.problems:
        raise StudyError(str(checked))
    return str(checked).replace("\n", " ")


def back_up(folder: Path) -> str:
    return f"Backed up to {backups.back_up(Study.open(folder))}."


def restore(folder: Path, backup: Path) -> str:
    return str(backups.restore(Study.open(folder), backup))


def exclude(folder: Path, visits: Sequence[str], reason: str | None) -> str:
    with Study.open(folder).open_store() as store, store.transaction():
        for visit in visits:
            store.exclude(visit, reason)
    what = "The visit is" if len(visits) == 1 else f"{len(visits):,} visits are"
    return f"{what} {'included again' if reason is None else 'excluded'}."


def delete(folder: Path, participant: str) -> str:
    return f"{_DELETED}{erasure.delete(Study.open(folder), participant)}"


def delete_by_code(folder: Path, code: str) -> str:
    return f"{_DELETED}{erasure.delete_by_code(Study.open(folder), code)}"


_DELETED = "The visit is deleted, from the backups too. Files exported earlier still hold it."
