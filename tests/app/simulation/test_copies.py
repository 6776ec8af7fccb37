import pytest

from app.simulation import simulate
from app.simulation.copies import copy_design
from study.errors import StudyError
from study.folder import Study
from study.records import Visit
from study.store.relabellings import add_relabelling


def test_a_crowd_runs_on_a_copy_of_a_design_that_real_people_have_answered(add_visit, tmp_path):
    study = Study.create(tmp_path / "real", "compare")
    add_visit(study)
    with study.open_store() as store:
        add_relabelling(store, [c for c in study.clips() if c.agent == "hasty"], None, "quick")
    copy = copy_design(study, tmp_path / "copy")
    list(simulate(copy, 2))
    assert copy.design() == study.design()
    assert {clip.agent for clip in copy.clips()} == {"careful", "quick"}
    with study.read_store() as real, copy.read_store() as simulated:
        assert (real.count(Visit), simulated.count(Visit)) == (1, 2)
    with pytest.raises(StudyError, match="already exists"):
        copy_design(copy, study.folder)
