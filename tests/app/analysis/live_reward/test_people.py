import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from app.analysis.findings import Figure, Mark, Statement
from app.analysis.live_reward.analysis import RewardAnalysis
from app.plots.export import svg
from app.plots.rows import tidy_rows
from app.simulation import simulate
from study.folder import Study
from study.tables.importing.importing import import_table

FEATURES = ("safety", "speed", "noise")


def import_people(folder, weights, answers):
    """Simulated people with these weights (people, features), named `zed0` and so on."""
    rng, study = np.random.default_rng(0), Study.create(folder / "study")
    who = np.arange(len(weights)).repeat(answers)
    left, right = rng.normal(size=(2, len(who), len(FEATURES)))
    wins = rng.random(len(who)) < expit(((left - right) * weights[who]).sum(axis=1))
    table = pd.DataFrame({"participant": [f"zed{i}" for i in who]})
    table["outcome"] = np.where(wins, "left", "right")
    for side, values in ("left", left), ("right", right):
        table[[f"{side}_{name}" for name in FEATURES]] = values
    table.to_csv(folder / "votes.csv", index=False)
    import_table("comparisons", folder / "votes.csv", study.folder)
    return RewardAnalysis(study.folder)


def named(figure, label):
    return {p.name for s in figure.series if s.label == label for p in s.people}


@pytest.fixture(scope="module")
def divided(tmp_path_factory):
    """All want safety, half want speed and half do not, `zed20` is random and `zed21` brief."""
    weights = np.array([[2.5, 1.5, 0.0], [2.5, -1.5, 0.0]] * 11)
    weights[20] = 0
    return import_people(tmp_path_factory.mktemp("divided"), weights, [40] * 20 + [150, 1])


def test_it_says_what_people_agree_and_disagree_on(divided, latest):
    found = latest(divided.update())
    said = found["reward.differences"].text
    assert "agrees on safety." in said
    assert "disagree with each other on speed: about 5 in 10" in said


def test_the_cloud_places_each_person_by_their_own_weights(divided, latest):
    cloud = latest(divided.update())["reward.people"]
    assert "speed" in cloud.x.label
    (dots,) = (series for series in cloud.series if series.label == "A person")
    for person, x in zip(dots.people, dots.x, strict=True):
        assert (x > 0) == (int(person.name.removeprefix("zed")) % 2 == 0)
    assert named(cloud, "Too few answers to tell") == {"zed21"}
    assert named(cloud, "Answers look random") == {"zed20"}


def test_only_the_window_names_anybody(divided, latest, qapp):
    found = latest(divided.update())
    assert "1 participant seems to have answered at random." in found["reward.random"].text
    assert "zed20" in found["reward.people"].hint
    ids = [person.id for series in found["reward.people"].series for person in series.people]
    for finding in found.values():
        printed = finding.text if isinstance(finding, Statement) else str(tidy_rows(finding))
        printed += svg(finding) if isinstance(finding, Figure) else ""
        assert not [name for name in ("zed", *ids) if name in printed]


@pytest.mark.parametrize(("answers", "words"), [(30, "No clear difference"), (1, "too few")])
def test_people_who_are_alike_are_not_said_to_differ(tmp_path, latest, answers, words):
    live = import_people(tmp_path, np.tile([1.5, -1.0, 0.0], (20, 1)), answers)
    assert words in latest(live.update())["reward.differences"].text


def test_ratings_alone_give_a_reward_and_a_click_gives_one_persons(tmp_path, latest):
    study = Study.create(tmp_path / "study", "charm")
    list(simulate(study, 6))
    live = RewardAnalysis(study.folder)
    found = latest(live.update())
    assert "progress" in found["reward.found"].text.partition("lower")[0]
    person = next(s.people[0] for s in found["reward.people"].series if s.people)
    live.single_out(person.id)
    own, average = latest(live.update())["reward.along.nut_assembly"].series
    assert (own.label, own.mark, average.label) == (person.name, Mark.LINE, "The average person")
    assert own.y != pytest.approx(average.y)
    live.single_out("")
    assert latest(live.update())["reward.along.nut_assembly"] == found["reward.along.nut_assembly"]
