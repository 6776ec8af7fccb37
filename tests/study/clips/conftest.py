import pytest

from study.folder import Study
from study.store import Store


@pytest.fixture
def empty(tmp_path):
    """A study with no clips."""
    study = Study(tmp_path / "study")
    study.clips_folder.mkdir(parents=True)
    study.settings_file.touch()
    study.wording_file.touch()
    Store.create(study.store_file).close()
    return study
