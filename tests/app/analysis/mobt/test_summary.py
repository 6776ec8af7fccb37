from dataclasses import replace

import numpy as np
import pytest

from app.analysis.mobt.preferences import what_people_preferred
from app.analysis.mobt.summary import Summary
from app.analysis.mobt.tables import with_interval
from app.api import Study, fitted, predict
from modeling.inference.convergence import Convergence
from modeling.mobt import fit
from study.clips.clip import STEPS_FILE
from study.tables.importing.importing import import_table


@pytest.mark.parametrize(
    ("table", "names"),
    [
        (
            "task,left,right,outcome,count\nwipe,x,y,left,30\nwipe,x,y,right,5\n"
            "lift,x,y,left,5\nlift,x,y,right,30\n",
            ["x (lift)", "x (wipe)", "y (lift)", "y (wipe)"],
        ),
        (
            "left,right,left_home,right_home,outcome,count\nx,y,1,0,left,30\nx,y,1,0,right,5\n"
            "y,x,1,0,left,15\ny,x,1,0,right,20\n",
            ["x", "y", "home"],
        ),
    ],
    ids=["tasks", "home advantage"],
)
def test_a_table_and_its_study_give_one_fit(table, names, tmp_path):
    (path := tmp_path / "votes.csv").write_text(table)
    study = Study.new(tmp_path / "study")
    import_table("comparisons", path, study.folder)
    direct, stored = (
        Summary.of(source, objectives=1).fitted.model for source in (path, study.folder)
    )
    assert list(direct.features) == list(stored.features) == names
    assert direct.weights == pytest.approx(stored.weights, abs=0.03)
    assert predict(stored, path)["p_left"][0] == pytest.approx(30 / 35, abs=0.06)


def test_a_clip_with_no_features_is_the_first_thing_said(stage):
    (stage.study.clips_folder / "clip3" / STEPS_FILE).unlink()
    stage.clips = stage.study.clips()
    with stage.study.open_store() as store:
        store.add_clip(stage.clips[3])
    stage.visit()
    said = Summary.of(stage.study.folder, objectives=1).as_json()["notes"][0]
    assert said.startswith("Not fitted, since they are missing for 'clip3': 'speed', 'care'.")


def test_a_fit_that_did_not_converge_says_so(stage):
    stage.visit()
    summary = Summary.of(stage.study.folder, objectives=1)
    assert summary.as_json()["convergence"]["converged"]
    stuck = replace(summary.fitted.model, convergence=Convergence(1.3, 25.0))
    found = replace(summary, fitted=replace(summary.fitted, model=stuck)).as_json()
    assert any("did not converge" in note for note in found["notes"])


def test_a_studys_frame_is_fitted_and_predicted_as_the_study_is(stage):
    stage.visit(people=2)
    stage.visit(practice=True, outcome="equal")
    study = Study.open(stage.study.folder)
    model, frame = study.fit_mobt(1), study.comparisons()
    assert fit(frame, 1).weights == pytest.approx(model.weights)
    expected = predict(model, study).filter(like="p_").to_numpy()
    np.testing.assert_allclose(model.predict_proba(fitted(frame)), expected)


def test_estimates_are_rounded_to_what_their_intervals_bear():
    assert with_interval(0.0213, -1.43, 1.51) == "0.0 (−1.4 to 1.5)"
    assert with_interval(1234.5, 1012.0, 1458.0) == "1230 (1010 to 1460)"


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (
            "left,right,outcome\nx,y,equal\ny,z,equal\nx,z,equal\n",
            "Nothing is clearly ranked above or below the rest, so far.",
        ),
        (
            "left,right,left_home,right_home,outcome,count\nx,y,1,0,left,95\nx,y,1,0,right,5\n"
            "y,x,1,0,left,50\ny,x,1,0,right,50\n",
            "People ranked “x” highest, and “y” lowest.",
        ),
    ],
    ids=["ties", "home advantage"],
)
def test_the_headline_ranks_neither_noise_nor_a_feature(table, said, tmp_path):
    (path := tmp_path / "votes.csv").write_text(table)
    assert what_people_preferred(Summary.of(path, objectives=1).fitted) == said
