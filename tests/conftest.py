import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from study.clips.clip import Clip
from study.clips.steps import StepData
from study.folder import Study
from study.records import Response, Source, TrialStatus, Visit, VisitStatus, deletion_code
from study.trials.ratings import Rating
from tests.platforms import ON_WINDOWS, UNDER_WINE, allow_for_wine

allow_for_wine()
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if ON_WINDOWS:  # There, the offscreen platform finds no fonts by itself.
    fonts = "Z:/usr/share/fonts/truetype/dejavu" if UNDER_WINE else f"{os.environ['WINDIR']}/Fonts"
    os.environ.setdefault("QT_QPA_FONTDIR", fonts)
# As in a default install. The extra `lerobot` brings pyarrow, which pandas would otherwise use.
pd.set_option("mode.string_storage", "python")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
if sys.version_info >= (3, 14):  # The pinned MuJoCo has no wheel for it.
    collect_ignore = ["app/robots", "study/robots"]


def public_data_folder():
    return Path(os.environ.get("ATRIUM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def public_data():
    folder = public_data_folder()
    if not folder.is_dir():
        pytest.skip(f"no public data in {folder}; set ATRIUM_TEST_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def charm_checkout(public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("charm")
    shutil.unpack_archive(public_data / "charm.tar.xz", folder)
    return folder / "CHARM"


@pytest.fixture(params=["python", "pyarrow"])
def either_string_storage(request):
    """Runs a test with and without Arrow's strings, whose regular expressions differ."""
    with pd.option_context("mode.string_storage", request.param):
        yield


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study")


@pytest.fixture
def add_visit():
    """Stores a visit that rated windows of clip "a", whose reward at step i is i."""

    def add(study, values=(1,), responses=None, **fields):
        with study.open_store() as store, store.transaction():
            clip = Clip("a", "stack", "scripted", 900, id="a")
            store.add_clip(clip, StepData(reward=np.arange(900.0)).to_bytes())
            configuration = store.add_configuration(
                {
                    "settings": study.settings().model_dump(mode="json"),
                    "questionnaire": study.questionnaire().model_dump(mode="json"),
                }
            )
            fields = {"source": Source.KIOSK, "status": VisitStatus.COMPLETED, **fields}
            visit = Visit(configuration=configuration, code=deletion_code(), **fields)
            store.add(visit)
            for item, value in (responses or {}).items():
                store.add(Response(visit=visit.id, item=item, value=value))
            for i, value in enumerate(values):
                status = TrialStatus.TIMED_OUT if value is None else TrialStatus.ANSWERED
                window = {"clip": "a", "window": i, "start": 30 * i, "stop": 30 * i + 30}
                store.add(Rating(visit=visit.id, position=i, status=status, value=value, **window))
        return visit

    return add
