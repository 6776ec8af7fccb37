import shutil

import pytest

from app.simulation import simulate
from study.folder import Study


@pytest.fixture(scope="package")
def simulated(tmp_path_factory):
    """Eight simulated visits to a new study. Leave it as it is: `kiosk` is a copy."""
    study = Study.create(tmp_path_factory.mktemp("kiosk"))
    # Few enough clips that people share them.
    study.change_settings({"visit.tasks": ["nut_assembly"], "ratings.agents": ["minimal", "well"]})
    list(simulate(study, 8))
    return study


@pytest.fixture
def kiosk(simulated, tmp_path):
    return Study.open(shutil.copytree(simulated.folder, tmp_path / "kiosk"))
