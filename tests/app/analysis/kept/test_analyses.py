import shutil
import subprocess
import sys
from functools import partial

import pytest

from app.analysis.charm import CharmAnalysis
from app.analysis.findings import UNFINISHED, Figure
from app.analysis.kept import analyses
from app.analysis.reward import held_out
from app.analysis.reward.summary import RewardSummary
from app.report import write_report, writing
from app.simulation import simulate
from modeling.charm.evaluation.cross_validation import BASELINES
from study.clips.editing import relabel
from study.folder import Study
from study.records import Refusal, Visit
from study.selection import Selection
from study.store import erasure
from study.trials.comparisons import Comparison

PARTS = ("results", "participants", "charm", "reward")


@pytest.fixture(scope="module", autouse=True)
def baselines_only():
    """Training the oracles is slow, and has tests of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("app.analysis.charm.comparison.applicable", lambda _: list(BASELINES))
        yield


def report(study):
    list(write_report(study.folder, file := study.folder.with_suffix(".html")))
    return file.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def reported(tmp_path_factory, qapp):
    study = Study.create(tmp_path_factory.mktemp("kept") / "study", "compare")
    study.change_settings({"analysis.planned_participants": 0})
    list(simulate(study, 6))
    return study, report(study)


@pytest.fixture
def study(reported, tmp_path):
    return Study(shutil.copytree(reported[0].folder, tmp_path / "study"))


def refitted(study, monkeypatch):
    """The parts of a report that are not kept."""

    def start(*_):
        raise LookupError

    found = []
    with monkeypatch.context() as patch:
        for name, part in zip(PARTS, writing._PARTS, strict=True):
            analysis = part.analysis(study.folder)
            patch.setattr(
                analysis,
                "_started" if name == "reward" else "_analysis",
                start,
            )
            try:
                list(analysis.update())
            except LookupError:
                found.append(name)
    return tuple(found)


def test_a_report_from_kept_fits_is_the_same_and_loads_no_model(study, reported):
    file = study.folder.with_suffix(".html")
    script = (
        "import sys; from app.report import write_report; list(write_report(*sys.argv[1:]));"
        "print(*{'torch', 'pandas', 'scipy', 'modeling.reward'} & sys.modules.keys())"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, study.folder, file], text=True)
    assert loaded.split() == []
    assert report(study) == reported[1]


def _exclude(study, store):
    store.exclude(store.visits()[0].id, "Asleep")


def _relabel(study, store):
    relabel(study, study.clips()[0].name, agent="renamed")


def _arrive(study, store):
    list(simulate(study, 1))


def _refuse(study, store):
    store.add(Refusal())


def _compare(study, store):
    answered = store.records(Comparison, outcome="left")[-1]
    store.update(Comparison, answered.id, outcome="right")


def _setting(key, value, study, store):
    study.change_settings({key: value})


@pytest.mark.parametrize(
    ("change", "parts"),
    [
        (_exclude, PARTS),
        (_relabel, PARTS),
        (_arrive, PARTS),
        (partial(_setting, "analysis.include_repeat_visits", True), PARTS),
        (_compare, ("results", "participants", "reward")),
        (partial(_setting, "analysis.objectives", 2), ("reward",)),
        (partial(_setting, "analysis.planned_participants", 50), ("results",)),
        (_refuse, ("participants",)),
        (partial(_setting, "title", "Another"), ()),
    ],
)
def test_a_change_refits_what_reads_it(study, monkeypatch, change, parts):
    with study.open_store() as store:
        change(study, store)
    assert refitted(study, monkeypatch) == parts


def test_a_report_after_changes_that_some_fits_ignore_is_a_fresh_one(study, reported):
    with study.open_store() as store:
        _compare(study, store)
        _refuse(study, store)
    study.change_settings({"analysis.main_outcome": "comparison", "analysis.objectives": 1})
    partly_kept = report(study)
    shutil.rmtree(study.derived_folder)
    assert partly_kept == report(study) != reported[1]


def test_the_windows_fit_serves_the_report_whatever_was_clicked(study, reported, monkeypatch):
    for file in study.derived_folder.glob("fits/*"):
        if any(name in file.name for name in ("reward", "objectives", "held-out")):
            file.unlink()
    assert refitted(study, monkeypatch) == ("reward",)
    page = analyses.KeptReward(study.folder)
    with study.read_store() as store:
        page.single_out(min(store.keys(Visit)))
    page.follow(study.clips()[-1].id)
    while any(finding is UNFINISHED for finding in list(page.update())):
        pass
    assert refitted(study, monkeypatch) == ()
    assert report(study) == reported[1]


def test_a_click_on_a_kept_page_is_answered(study):
    page = analyses.KeptReward(study.folder)

    def videos():
        return {f.video.clip for f in page.update() if isinstance(f, Figure) and f.video}

    shown = videos()
    with study.read_store() as store:
        other = next(c for (c,) in store.rows(Comparison, ["left_clip"])[1:] if c not in shown)
    page.follow(other)
    assert other in videos()


def test_the_commands_reuse_the_reports_fits(study, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(held_out, "choose_objectives")
        patch.delattr(held_out.HeldOut, "of")
        patch.delattr(CharmAnalysis, "update")
        reward = RewardSummary.of(study.folder).as_json()
        list((charm := analyses.KeptCharm(study.folder)).update())
    shutil.rmtree(study.derived_folder)
    assert reward == RewardSummary.of(study.folder).as_json()
    list((fresh := CharmAnalysis(study.folder)).update())
    assert charm.summary() == fresh.summary()


def test_other_options_are_other_fits(study):
    summaries = []
    for options in ({}, {"seed": 1}, {"selection": Selection(task=study.clips()[0].task)}):
        list((charm := analyses.KeptCharm(study.folder, **options)).update())
        summaries.append(charm.summary()["results"])
    assert summaries[1] != summaries[0] != summaries[2]


def test_oracles_that_stand_in_for_a_refit_are_not_kept(study, monkeypatch):
    shutil.rmtree(study.derived_folder)
    list(simulate(study, 8))
    list((page := analyses.KeptCharm(study.folder)).update())
    list(simulate(study, 1))
    list(page.update())
    assert "charm" in refitted(study, monkeypatch)


def test_a_deletion_during_a_report_leaves_no_fit_behind(study):
    shutil.rmtree(study.derived_folder)
    with study.read_store() as store:
        visit = store.visits()[0].id
    for step in write_report(study.folder, study.folder.with_suffix(".html")):
        if step.text == "Measuring the clips":
            assert list(study.derived_folder.glob("fits/*"))
            erasure.delete(study, visit)
        elif step.text == "Reward (MOBT)":
            break
    assert not study.derived_folder.exists()


def test_a_study_that_can_keep_nothing_still_reports(tmp_path, monkeypatch):
    study = Study.create(tmp_path / "empty")
    with monkeypatch.context() as patch:
        patch.setattr("app.analysis.kept.fits.is_writable", lambda *_: False)
        read_only = report(study)
    assert not study.derived_folder.exists()
    study.derived_folder.touch()
    assert report(study) == read_only
