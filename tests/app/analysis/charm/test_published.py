"""On the data published with the paper. Skipped where that is absent."""

import pytest

from app.analysis.charm import import_charm
from app.analysis.charm.reading import StudyRatings
from modeling.charm.evaluation.cross_validation import ModelName, cross_validate
from modeling.charm.evaluation.scores import score
from modeling.charm.evaluation.splits import Split, make_folds, task_folds
from modeling.charm.evaluation.verdict import Conclusion, judge_questionnaire
from modeling.charm.fitting import finish
from study.folder import Study


@pytest.fixture(scope="module")
def published(charm_checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    list(import_charm(charm_checkout, folder))
    return StudyRatings.of(Study.open(folder)).with_scenes()


def scores(ratings, model, folds):
    return score(ratings, finish(cross_validate(ratings, model, folds)))


def test_the_papers_data_set_is_what_is_fitted(published):
    prompts = published.prompts
    assert (len(published.people), prompts["value"].count(), prompts["missed"].sum()) == (
        46,
        4967,
        229,
    )
    counts = prompts["task"][published.rated].value_counts().to_dict()
    assert counts == {"coffee_preparation": 2882, "nut_assembly": 1773}


def test_the_papers_model_reaches_its_accuracy_though_the_questionnaire_is_not_shown_to_help(
    published,
):
    found = scores(published, ModelName.CHARM, make_folds(published, Split.ROWS, 0))
    assert found.accuracy.value > 0.5583 - 0.03
    assert judge_questionnaire(published).answer is not Conclusion.HELPS


def test_the_oracle_holds_up_on_new_people(published):
    found = scores(published, ModelName.ADAPTIVE, make_folds(published, Split.PARTICIPANTS, 0, 5))
    assert found.accuracy.value > 0.66 and found.log_loss.value < 0.87
    assert found.delay_r2.value > 0.33 and found.calibration_error < 0.03


def test_the_oracle_holds_up_on_a_new_task(published):
    for fold in task_folds(published):
        ours, table = (
            scores(published, m, [fold]) for m in (ModelName.ADAPTIVE, ModelName.NEXT_GIVEN_LAST)
        )
        assert ours.log_loss.value < table.log_loss.value - 0.04
