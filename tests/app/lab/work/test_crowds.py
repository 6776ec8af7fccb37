import pytest

from app.analysis.kept.analyses import KeptParticipants
from app.lab.work import crowds
from app.simulation import simulate
from study.folder import Study
from study.store.erasure import delete


@pytest.fixture
def crowd():
    """Cancelled after its first visit."""
    study = Study(crowds.create())
    next(crowds.fill(study.folder, 5))
    return study


def visits(study):
    with study.open_store() as store:
        return [visit.id for visit in store.visits()]


def exclude(study):
    with study.open_store() as store:
        store.exclude(visits(study)[0], "a test")


def test_an_untouched_crowd_makes_way_for_the_next_once_nobody_has_it_open(crowd):
    with crowd.open_store():
        assert crowds.create() != crowd.folder
    assert len(visits(crowd)) == 1
    assert crowds.create() == crowd.folder
    assert list(crowd.folder.parent.glob("simulated-*")) == [crowd.folder]
    assert visits(crowd) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda study: study.change_settings({"title": "Mine"}),
        lambda study: (study.clips_folder / "notes.txt").touch(),
        lambda study: list(simulate(study, 1)),
        lambda study: delete(study, visits(study)[0]),
        exclude,
    ],
)
def test_a_crowd_that_the_researcher_changed_stays(crowd, change):
    change(crowd)
    kept = visits(crowd)
    assert crowds.create() != crowd.folder
    assert visits(crowd) == kept


def test_a_renamed_crowd_and_a_namesake_stay(crowd):
    renamed = crowd.folder.rename(f"{crowd.folder}0")
    namesake = Study.create(crowd.folder)
    assert crowds.create() not in (renamed, namesake.folder)
    assert renamed.exists()


def test_a_crowd_that_was_only_looked_at_makes_way_too(crowd):
    list(KeptParticipants(crowd.folder).update())
    assert crowd.derived_folder.exists()
    assert crowds.create() == crowd.folder
