"""Running a study's analyses and writing what they find as one HTML file."""

import base64
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from app.analysis.findings import Figure, Progress, Role, Shown, Statement, Table
from app.analysis.kept.analyses import (
    KeptAnalysis,
    KeptCharm,
    KeptParticipants,
    KeptResults,
    KeptReward,
)
from app.analysis.kept.inputs import EARLY_LOOK, Inputs
from app.plots.export import svg
from app.report.description import describe_procedure
from assets import ASSETS
from modeling.errors import ModelError
from study.design.tomlfiles import write_text
from study.errors import StudyError
from study.folder import Study
from study.outputs import require_safe_output
from study.records import Event
from study.store import StoreError

_HALF_PAGE_CHARACTERS = 72


@dataclass(frozen=True)
class _Part:
    """A part of the report, and the analysis that fills it.

    `share` is of the whole time, and `paper` is what its departures are from. `limit` holds for
    any study, where the analysis gives those of this one.
    """

    key: str
    title: str
    analysis: Callable[[Path], KeptAnalysis]
    share: float
    paper: str = ""
    limit: str = ""


_PARTS = (
    _Part("results", "Results", KeptResults, 0.05),
    _Part("participants", "Who took part", KeptParticipants, 0.05),
    _Part(
        "charm",
        "Ratings (CHARM)",
        KeptCharm,
        0.5,
        "CHARM: Considering Human Attributes for Reinforcement Modeling",
        "The oracles predict how participants like these rate tasks like these. A correlation "
        "between the questionnaire and the ratings does not show a cause.",
    ),
    _Part(
        "mobt",
        "Reward (MOBT)",
        partial(KeptReward, live=False),
        0.35,
        "Generalizing Preference-based Reinforcement Learning: a Rationality Model for "
        "Incomparability",
        "The reward is the average participant's, so it need not be any one person's. It is known "
        "only for differences like those between the things that were rated or compared.",
    ),
)


@dataclass(frozen=True)
class _Findings:
    """Opening statements, and then the figures, tables and passages in their order."""

    statements: Sequence[Statement]
    exhibits: Sequence[Shown]


@dataclass(frozen=True)
class _Section:
    """A part of the report with what its analysis found."""

    part: _Part
    findings: Sequence[Shown]

    @property
    def main(self) -> _Findings:
        return self._laid_out(detail=False)

    @property
    def details(self) -> _Findings:
        return self._laid_out(detail=True)

    @property
    def limits(self) -> list[str]:
        is_fitted = any(isinstance(finding, Figure) for finding in self.findings)
        return [self.part.limit] * bool(self.part.limit and is_fitted) + self.says(Role.LIMIT)

    def says(self, role: Role) -> list[str]:
        return [statement.text for statement in self._untitled(role)]

    def _untitled(self, role: Role) -> list[Statement]:
        statements = (finding for finding in self.findings if isinstance(finding, Statement))
        return [s for s in statements if s.role == role and not s.title]

    def _laid_out(self, *, detail: bool) -> _Findings:
        opening = self._untitled(Role.RESULT) + self._untitled(Role.SHORTFALL)
        return _Findings(
            [statement for statement in opening if statement.detail == detail],
            [finding for finding in self.findings if finding.title and finding.detail == detail],
        )


def write_report(study_folder: str | Path, file: str | Path) -> Iterator[Progress]:
    """The file is written when the last step is taken, and an earlier one stays until then."""
    study, file = Study.open(study_folder), Path(file)
    if file.suffix.lower() not in (".html", ".htm") or file.is_dir():
        raise StudyError(f"{file}: a report needs a file name that ends in .html.")
    require_safe_output(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    title = study.settings().title
    _renew_early_look(study)
    with study.read_store() as store:
        revision, inputs = store.revision(), Inputs.read(study)
        procedure = describe_procedure(study, inputs)
        sections, done = [], 0.0
        for part in _PARTS:
            sections.append((yield from _analysed(part, study, inputs, done)))
            done += part.share
        changed_meanwhile = store.revision() != revision
    yield Progress(done, "Drawing the figures")
    page = _template(procedure.simulated).render(
        title=title,
        simulated=procedure.simulated,
        changed_meanwhile=changed_meanwhile,
        made=f"Made with Atrium {version('atrium-study')} on {date.today().isoformat()}",
        sections=sections,
        procedure=procedure,
        methods=procedure.methods,
        clips=procedure.clips,
    )
    write_text(file, page)
    yield Progress(1.0, "Done")


def _renew_early_look(study: Study) -> None:
    """A report shows the tests once anybody has seen them, and records that it did."""
    with study.read_store() as store:
        if not store.count(Event, kind=EARLY_LOOK):
            return
    from app.analysis.results.planned_size import renew_early_look

    with suppress(StoreError):  # A read-only study cannot record it, so its tests are withheld.
        renew_early_look(study)


def _analysed(
    part: _Part, study: Study, inputs: Inputs, done: float
) -> Generator[Progress, None, _Section]:
    latest: dict[str, Shown] = {}
    yield Progress(done, part.title)
    try:
        for finding in part.analysis(study.folder).update(inputs):
            if isinstance(finding, Progress):
                yield Progress(done + part.share * finding.fraction, finding.text)
            else:
                latest[finding.key] = finding
    except ModelError as error:
        # The other model's results still stand, but this one's figures may be half fitted.
        latest = {"": Statement("", Role.SHORTFALL, f"This model could not be fitted: {error}")}
    return _Section(part, list(latest.values()))


def _template(simulated: bool) -> jinja2.Template:
    def picture(figure: Figure) -> str:
        # As an image, an SVG runs no script and keeps its ids to itself.
        drawn = svg(figure, simulated=simulated).encode()
        return "data:image/svg+xml;base64," + base64.b64encode(drawn).decode()

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(picture=picture, prose=_prose, numeric_columns=_numeric_columns)
    environment.tests["wide"] = _is_wide
    environment.tests["figure"] = lambda finding: isinstance(finding, Figure)
    environment.tests["table"] = lambda finding: isinstance(finding, Table)
    return environment.get_template("report.html", globals={"Role": Role})


def _prose(text: str) -> Markup:
    """Findings put names in backticks, as a terminal shows them."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _is_wide(table: Table) -> bool:
    columns = zip(table.columns, *table.rows, strict=True)
    return sum(max(map(len, cells)) + 2 for cells in columns) > _HALF_PAGE_CHARACTERS


def _numeric_columns(table: Table) -> list[bool]:
    """Whether each column holds figures, which line up on the right."""

    def is_figure(cell: str) -> bool:
        return cell.lstrip("+-−<>≈±( ")[:1] in "0123456789–—"

    return [
        index > 0 and all(is_figure(row[index]) for row in table.rows)
        for index in range(len(table.columns))
    ]
