import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from app.analysis.charm import fit_oracle, predict
from app.analysis.charm.reading import StudyRatings
from app.cli.main import root
from app.simulation import simulate
from modeling.charm import Oracle
from modeling.charm.evaluation.splits import clips_repeat
from study.frames import fitted, read_frames
from study.tables.importing.importing import import_table
from study.tables.reading.options import TableOptions

CHANCES = ["p_-2", "p_-1", "p_0", "p_1", "p_2"]


@pytest.fixture(scope="module")
def oracle(simulated):
    return fit_oracle(simulated.folder)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = {"value": rng.integers(-2, 3, 30), "reward": rng.normal(size=30).round(2)}
    return pd.DataFrame({"participant": ["a", "b", "c"] * 10, **columns})


def test_a_study_gets_a_row_for_each_fitted_rating(oracle, simulated):
    predicted = predict(oracle, simulated.folder)
    with read_frames(simulated) as frames:
        expected = fitted(frames.ratings)[["participant", "value"]]
    pd.testing.assert_frame_equal(predicted[["participant", "value"]], expected)
    assert predicted[CHANCES].sum(axis=1).to_numpy() == pytest.approx(1)


def test_an_empty_study_gets_no_rows(oracle, study):
    assert predict(oracle, study.folder)[CHANCES].empty


def test_a_tables_rows_keep_their_order_and_see_only_that_persons_earlier_ones(
    oracle, table, tmp_path
):
    table.to_csv(whole := tmp_path / "whole.csv", index=False)
    table.head(16).query("participant == 'a'").to_csv(part := tmp_path / "part.csv", index=False)
    predicted = predict(oracle, whole)
    assert predicted["participant"].tolist() == table["participant"].tolist()
    np.testing.assert_allclose(predict(oracle, part)[CHANCES], predicted[CHANCES][:16:3], atol=1e-5)


def test_a_table_predicts_as_it_does_once_imported_and_its_unnamed_clips_are_not_shared(
    oracle, table, tmp_path, study
):
    table.sort_values("participant", kind="stable").to_csv(
        path := tmp_path / "ratings.csv", index=False
    )
    import_table("ratings", path, study.folder)
    np.testing.assert_allclose(
        predict(oracle, path)[CHANCES], predict(oracle, study.folder)[CHANCES], atol=1e-5
    )
    assert not clips_repeat(StudyRatings.of(study).ratings)


def test_simulated_participants_rate_as_a_saved_oracle_does(study, add_visit, kiosk, tmp_path):
    for _ in range(4):
        add_visit(study, [-2] * 30)
    fit_oracle(study.folder).save(path := tmp_path / "harsh.npz")
    list(simulate(kiosk, 3, oracle=path))
    ratings = StudyRatings.of(kiosk).ratings
    values = ratings.prompts["value"][ratings.rated & (ratings.person >= 8)]
    assert len(values) > 20 and (values == -2).mean() > 0.9


def test_the_command_prints_one_json_object_and_saves_an_oracle(simulated, tmp_path):
    arguments = ["fit", "charm", str(simulated.folder), "--json", "--model", "reward_only"]
    ran = CliRunner().invoke(root, [*arguments, "--realism", "--save", str(tmp_path / "o.npz")])
    printed = json.loads(ran.stdout)
    assert printed["participants"] == 8 and "reward_only" in ran.stderr
    wanted = {"model", "split", "accuracy", "binary_accuracy", "log_loss", "delay_r2"}
    assert all(wanted <= set(row) and 0 < row["accuracy"] < 1 for row in printed["results"])
    assert printed["tables"]["charm.realism"][0] == ["Figure", "People", "Oracle"]
    assert len(Oracle.load(tmp_path / "o.npz").questions) == 28


def test_a_table_in_another_layout_predicts_the_same_once_mapped(oracle, table, tmp_path):
    table.to_csv(ours := tmp_path / "ours.csv", index=False)
    other = table.rename(columns={"value": "stars"}).assign(stars=table["value"] + 3)
    other.to_csv(theirs := tmp_path / "theirs.csv", index=False)
    options = TableOptions({"value": "stars"}, {str(n + 3): str(n) for n in range(-2, 3)})
    pd.testing.assert_frame_equal(predict(oracle, theirs, options), predict(oracle, ours))
