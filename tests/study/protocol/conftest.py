import shutil
from contextlib import ExitStack

import pytest

from study.folder import Study
from tests.visits import opened, tiny_study


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    return tiny_study(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def study(template, tmp_path):
    return Study(shutil.copytree(template.folder, tmp_path / "study"))


@pytest.fixture
def start(study):
    with ExitStack() as stack:
        yield lambda changes=None, **options: stack.enter_context(opened(study, changes, **options))
