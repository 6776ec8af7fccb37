import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ATRIUM_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no public data in {folder}; set ATRIUM_TEST_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def charm_checkout(public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("charm")
    with tarfile.open(public_data / "charm.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "CHARM"
