import json
import os
import shutil
from dataclasses import fields

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.analysis.kept import fits as kept_fits
from app.analysis.kept import inputs
from app.analysis.kept.fits import KeptFits
from app.analysis.kept.inputs import Inputs
from app.simulation import simulate
from study.declarations import declared_columns
from study.derived import fits_folder
from study.design.settings import AnalysisSettings
from study.folder import Study
from study.records import ClipSteps, Event, Response, StoredClip, Visit
from study.store import backups, erasure
from study.store.imports.history import undo_import
from study.store.merge import Deletions, merge
from study.tables.importing.importing import import_table
from study.tables.importing.storing.overlap import Relation
from study.trials.comparisons import Comparison
from study.trials.ratings import Rating

FIT = [1.5, 2.5]
many_examples = settings(max_examples=60, suppress_health_check=list(HealthCheck))


def fits(study):
    return KeptFits(study, Inputs.read(study))


def keep(study, options=None):
    fits(study).save("fit", options, np.array(FIT))


def kept(study, options=None):
    return fits(study).load("fit", options, list[float])


def files(study):
    return list(fits_folder(study).glob("*"))


@pytest.fixture
def visited(study, add_visit):
    add_visit(study, (1, 2))
    add_visit(study, (0, -1))
    return study


def first_visit(study):
    with study.read_store() as store:
        return store.visits()[0]


def test_a_fit_is_kept_as_json_for_its_own_options(visited):
    keep(visited, {"seed": 1})
    assert kept(visited, {"seed": 1}) == FIT
    assert kept(visited, {"seed": 2}) is None
    (file,) = files(visited)
    assert json.loads(file.read_text().splitlines()[1]) == FIT


def test_what_no_fit_reads_leaves_it_kept(visited, tmp_path):
    keep(visited)
    visited.change_settings({"title": "Another", "ratings.timeout_s": 9})
    backups.back_up(visited)
    with visited.open_store() as store:
        store.add(Event(kind="kiosk_started"))
        store.add_configuration({"wording": {"never": "run"}})
        store.set_suggestions([])
        store.rewrite()
    assert kept(Study(shutil.move(visited.folder, tmp_path / "moved"))) == FIT


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("kept") / "study", "compare")
    list(simulate(study, 2))
    return study


CELLS = [
    (kind, column)
    for kind in (Visit, Response, Rating, Comparison, StoredClip, ClipSteps)
    for column in declared_columns(kind)[1:]
]


@many_examples
@given(st.sampled_from(CELLS), st.integers(0, 500))
def test_a_change_to_any_stored_value_is_fitted_afresh(crowd, cell, row):
    kind, column = cell
    keep(crowd)
    with crowd.open_store() as store:
        store.query("PRAGMA ignore_check_constraints = ON")
        store.query("PRAGMA foreign_keys = OFF")
        rows = store.rows(kind, [fields(kind)[0].name, column.name])
        key, old = rows[row % len(rows)]
        if column.name == "configuration":
            new = None
        elif column.type is float:
            new = float(np.nextafter(old or 0.0, np.inf))
        else:
            new = (old or column.type()) + {str: "x", bytes: b"x"}.get(column.type, 1)
        assert kept(crowd) == FIT
        store.update(kind, key, **{column.name: new})
        try:
            assert kept(crowd) is None
        finally:
            store.update(kind, key, **{column.name: old})


@pytest.mark.parametrize(
    "key", ["debriefing.misleading", *(f"analysis.{n}" for n in AnalysisSettings.model_fields)]
)
def test_a_change_to_a_setting_of_the_analysis_is_fitted_afresh(visited, key):
    visited.change_settings({"debriefing.text": "All was as we said."})
    keep(visited)
    section, name = key.split(".")
    old = getattr(getattr(visited.settings(), section), name)
    visited.change_settings({key: {bool: not old, int: 2, str: "rating"}[type(old)]})
    assert kept(visited) is None


def test_another_version_or_installation_fits_afresh(visited, monkeypatch):
    keep(visited)
    for name in ("version", "_installation"):
        with monkeypatch.context() as patch:
            patch.setattr(inputs, name, lambda *_: "another")
            assert kept(visited) is None
    assert kept(visited) == FIT


@settings(suppress_health_check=list(HealthCheck))
@given(st.integers(0, 200), st.binary(max_size=3), st.booleans())
def test_a_damaged_or_forged_file_is_no_fit(visited, at, other, is_cut):
    keep(visited)
    (file,) = files(visited)
    sound = file.read_bytes()
    at %= len(sound)
    file.write_bytes(damaged := sound[:at] + other + sound[at + 1 :] * (not is_cut))
    assert kept(visited) == (FIT if damaged == sound else None)


def test_a_fit_to_settings_that_changed_and_changed_back_is_not_kept(visited):
    under_way = fits(visited)
    for repeats in (True, False):
        visited.change_settings({"analysis.include_repeat_visits": repeats})
    os.utime(visited.settings_file, (0, 0))  # However coarse the disk's clock is.
    under_way.save("fit", None, FIT)
    assert not files(visited)


def test_the_oldest_fits_make_room(visited, monkeypatch):
    monkeypatch.setattr(kept_fits, "MOST_BYTES", 250)
    for seed in range(6):
        keep(visited, seed)
        for file in files(visited):
            os.utime(file, (0, file.stat().st_mtime - 10))
    assert [seed for seed in range(6) if kept(visited, seed)] == [3, 4, 5]


def test_fits_to_fewer_visits_go_with_the_next(visited, add_visit):
    keep(visited, "old")
    add_visit(visited)
    keep(visited, "new")
    assert len(files(visited)) == 1


def test_nothing_is_written_or_removed_through_a_link(visited, tmp_path):
    (elsewhere := tmp_path / "elsewhere" / "fits").mkdir(parents=True)
    (elsewhere / "own.jsonl").touch()
    try:
        visited.derived_folder.symlink_to(elsewhere.parent, target_is_directory=True)
    except OSError:
        pytest.skip("this account cannot make links")
    keep(visited)
    backups.back_up(visited)
    backups.restore(visited)
    assert [path.name for path in elsewhere.iterdir()] == ["own.jsonl"]


def _table(study, name, value):
    file = study.folder.parent / name
    file.write_text(f"participant,task,agent,clip,value\nP,t,a,c,{value}\nQ,t,a,c,0\n")
    return file


def _delete(study):
    erasure.delete(study, first_visit(study).id)


def _withdraw_by_code(study):
    erasure.delete_by_code(study, first_visit(study).code)


def _withdraw_at_the_kiosk(study):
    with study.open_store() as store:
        store.request_withdrawal(first_visit(study).id)
    erasure.scrub(study)


def _merge_a_deletion(study):
    other = Study(shutil.copytree(study.folder, study.folder.with_name("other")))
    _delete(other)
    merge(study, [other], deletions=Deletions.APPLY)


def _merge_an_undo(study):
    other = Study(shutil.copytree(study.folder, study.folder.with_name("other")))
    undo_import(other, 1)
    merge(study, [other])


def _undo(study):
    undo_import(study, 1)


def _replace(study):
    corrected = _table(study, "corrected.csv", 2)
    import_table("ratings", corrected, study.folder, relation=Relation(replace=True))


def _restore(study):
    backups.restore(study)


@pytest.mark.parametrize(
    "remove",
    [
        *(_delete, _withdraw_by_code, _withdraw_at_the_kiosk),
        *(_merge_a_deletion, _merge_an_undo, _undo, _replace, _restore),
    ],
)
def test_fits_go_with_the_answers_and_one_under_way_is_never_written(visited, remove):
    backups.back_up(visited)
    import_table("ratings", _table(visited, "first.csv", 1), visited.folder)
    keep(visited)
    assert files(visited)
    under_way = fits(visited)
    remove(visited)
    assert not files(visited)
    under_way.save("fit", None, FIT)
    assert not files(visited)


def test_a_withdrawal_counts_before_it_is_carried_out(visited):
    keep(visited)
    under_way = fits(visited)
    with visited.read_store() as store:
        store.request_withdrawal(first_visit(visited).id)
    assert kept(visited) is None
    assert not under_way.are_current()
