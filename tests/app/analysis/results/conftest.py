import pytest

from app.simulation import PlantedDifference, simulate
from study.folder import Study


@pytest.fixture(scope="session")
def compared(tmp_path_factory):
    """The preset `compare` at its planned size, with “careful” planted 2 points above “hasty”."""
    study = Study.create(tmp_path_factory.mktemp("compared") / "study", "compare")
    study.change_settings({"analysis.planned_participants": 20})
    list(simulate(study, 26, planted=PlantedDifference("careful", 2.0)))
    return study
