"""`import charm`, `fit charm` and `reproduce charm`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.groups import AsJson, SaveTo, StudyPath, fit, imports, reproduce
from modeling.errors import ModelError

if TYPE_CHECKING:
    from app.analysis.findings import Finding

Seed = Annotated[int, typer.Option(min=0, help="Seeds the folds and the fits.")]


@imports.command("charm")
def import_checkout(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="The checkout's folder.")],
    folder: StudyPath,
) -> None:
    """Read a checkout of the published CHARM data, making STUDY if need be."""
    from app.analysis.charm import import_charm
    from app.cli import terminal

    terminal.show(terminal.follow(import_charm(source, folder)))


@fit.command("charm")
def fit_charm(
    folder: StudyPath,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Fit only this model and the baselines. May be repeated."
        ),
    ] = None,
    task: Annotated[str | None, typer.Option(help="Fit this task alone.")] = None,
    condition: Annotated[str | None, typer.Option(help="Fit this condition alone.")] = None,
    realism: Annotated[
        bool,
        typer.Option("--realism", help="Also test the oracle on its own samples and on new tasks."),
    ] = False,
    seed: Seed = 0,
    save: SaveTo = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate the oracles. --save keeps the best, fitted on everything."""
    if save and (save.is_dir() or not save.parent.is_dir()):
        raise ModelError(f"{save}: cannot save the model there. Name a file in an existing folder.")
    from app.analysis.findings import Role, Statement, Table
    from app.analysis.kept.analyses import KeptCharm
    from app.cli import terminal
    from modeling.charm.evaluation.cross_validation import ModelName, named_model
    from study.selection import Selection

    selection = Selection(task, condition)
    analysis = KeptCharm(folder, selection, seed, list(map(named_model, model or ())))
    findings = terminal.follow(_announcing_rows(analysis.update()))
    summary, checks = analysis.summary(), []
    if realism:
        from app.analysis.charm.standing_in import standing_in

        checks = terminal.follow(standing_in(analysis.cross_validated(), seed))
    if as_json:
        tables = {t.key: [t.columns, *t.rows] for t in checks if isinstance(t, Table)}
        limits = [f.text for f in findings if isinstance(f, Statement) and f.role is Role.LIMIT]
        terminal.print_json(summary | {"limits": limits, "tables": tables})
    else:
        terminal.show([*findings, *checks])
    if save:
        from modeling.charm.fitting import finish
        from modeling.charm.oracle.training import train_oracle

        best, ratings = analysis.best_oracle(), analysis.ratings()
        finish(train_oracle(ratings, seed, adaptive=best == ModelName.ADAPTIVE)).save(save)
        print(f"Saved the {best} oracle to {save}.", file=sys.stderr)


@reproduce.command("charm")
def reproduce_charm(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="A checkout of github.com/AABL-Lab/CHARM, or a study that it was imported into.",
        ),
    ],
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """The CHARM paper's statistics and models, beside its published figures."""
    from app.analysis import charm
    from app.analysis.findings import Statement, Table
    from app.cli import terminal

    findings = terminal.follow(charm.reproduce(source, seed))
    if as_json:
        tables = {t.key: [t.columns, *t.rows] for t in findings if isinstance(t, Table)}
        said = [finding.text for finding in findings if isinstance(finding, Statement)]
        terminal.print_json({"tables": tables, "statements": said})
    else:
        terminal.show(findings)


def _announcing_rows(findings: Iterable["Finding"]) -> Iterator["Finding"]:
    """Put each row of the models' table on standard error as soon as it is known."""
    from app.analysis.findings import Table

    announced = set()
    for finding in findings:
        if isinstance(finding, Table) and finding.key == "charm.models":
            for split, model, accuracy, *_ in finding.rows:
                if (split, model) not in announced:
                    announced.add((split, model))
                    print(f"{model:16} {split:13} five-point % {accuracy}", file=sys.stderr)
        yield finding
