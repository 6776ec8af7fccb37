import pytest

from app.analysis.mobt.predictions import predict
from modeling.errors import ModelError
from modeling.mobt import Model, probabilities


def known(weights, features, itemised=False):
    return Model.of_estimate(weights, 0.3, -1, features, itemised)


def test_a_table_is_predicted_in_its_order_whatever_its_spelling(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("Right_Top Speed;LEFT_top speed\n0;1,5\n2;0\n")
    found = predict(known([[2.0]], ["Top speed"]), path)
    assert list(found) == ["p_left", "p_right", "p_equal", "p_incomparable"]
    assert found.to_numpy() == pytest.approx(probabilities([[3], [-4]], 0.3, -1), abs=1e-6)


def test_items_are_matched_by_name_and_an_unknown_one_is_named(tmp_path):
    path, model = tmp_path / "pairs.csv", known([[1.0, 0.0]], ["Ada", "Bo"], itemised=True)
    path.write_text("left,right\nada,Bo\n")
    assert predict(model, path)["p_left"][0] == pytest.approx(probabilities([1], 0.3, -1)[0])
    path.write_text("left,right\nAda,Cy\n")
    with pytest.raises(ModelError, match=r"pairs\.csv.*'Cy'"):
        predict(model, path)


def test_a_study_is_predicted_from_its_clips_features(stage):
    model = known(stage.weights[:, ::-1], stage.features[::-1])
    assert predict(model, stage.study.folder).empty
    stage.visit(answers=5)
    found = predict(model, stage.study.folder)
    left, right = (found[side].str[-1].astype(int) for side in ("left", "right"))
    delta = (stage.totals[left] - stage.totals[right]) @ stage.weights.T
    expected = probabilities(delta, 0.3, -1)
    assert found.filter(like="p_").to_numpy() == pytest.approx(expected, abs=1e-6)
    with pytest.raises(ModelError, match="no column 'left_height'"):
        predict(known([[1.0]], ["height"]), stage.study.folder)
