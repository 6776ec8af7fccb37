import pytest

from app.analysis.findings import Figure, Table
from app.analysis.mobt.catalogue import EXPERIMENTS
from app.analysis.mobt.experiments import run
from modeling.errors import ModelError
from modeling.worlds import hopper


@pytest.mark.parametrize("name", [experiment.name for experiment in EXPERIMENTS])
def test_each_experiment_runs_at_its_quick_size(name, latest):
    found = latest(run(name, quick=True))
    tables = [finding for finding in found.values() if isinstance(finding, Table)]
    assert tables
    for table in tables:
        assert {len(row) for row in table.rows} == {len(table.columns)}
        assert "nan" not in {cell for row in table.rows for cell in row}
    assert "preview" in found["mobt.quick"].text


def test_without_the_simulators_the_hopper_is_left_out_and_it_says_so(monkeypatch, latest):
    monkeypatch.setattr(hopper, "is_installed", lambda: False)
    found = latest(run("samples", quick=True))
    assert ".[sim]" in found["mobt.hopper"].text
    assert sum(isinstance(finding, Figure) for finding in found.values()) == 1


def test_an_unknown_experiment_is_refused_at_once():
    with pytest.raises(ModelError, match="They are: reward"):
        run("rewards")
