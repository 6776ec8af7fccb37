import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from app.analysis.charm import comparison
from app.analysis.live_reward.analysis import RewardAnalysis
from app.analysis.results.analysis import request_tests
from app.report import write_report, writing
from app.simulation import simulate
from modeling.charm.evaluation.cross_validation import BASELINES
from modeling.errors import ModelError
from study.errors import StudyError
from study.folder import Study
from study.records import Response

MARKUP = '<script src="https://example.org/x.js"></script> & {{ 1 }}'


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.text, self.links, self.tags, self.section = "", [], set(), None
        self.pictures = {}
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "section":
            self.section = attributes["id"]
        if tag == "img":
            picture = base64.b64decode(attributes["src"].partition(",")[2])
            self.pictures.setdefault(self.section, []).append(ElementTree.fromstring(picture))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def page(study, tmp_path, qapp):
    def page():
        list(write_report(study.folder, tmp_path / "report.html"))
        return Page(tmp_path / "report.html")

    return page


def test_a_report_has_both_models_needs_no_network_and_keeps_text_as_text(study, page, monkeypatch):
    # Training the oracles is slow, and has tests of its own.
    monkeypatch.setattr(comparison, "applicable", lambda _: list(BASELINES))
    study.change_settings({"title": MARKUP, "analysis.objectives": 2})
    list(simulate(study, 8))
    with study.open_store() as store:
        store.exclude(store.visits()[0].id, MARKUP)
    report = page()
    assert report.pictures["charm"]
    assert report.pictures["mobt"]
    assert all(link.startswith(("#", "data:")) for link in report.links)
    assert "script" not in report.tags
    assert report.text.count(MARKUP) == 3
    for words in ("Simulated data.", "1 excluded participant", "Limits", "Every 30 steps"):
        assert words in report.text
    for untrue in ("changed while", "to watch", "two-headed MLP", "“adaptive” is"):
        assert untrue not in report.text


def test_an_empty_study_says_what_it_needs(page):
    report = page()
    assert "No visit is stored yet" in report.text
    assert "needs" in report.text
    assert "Simulated" not in report.text


def test_a_model_that_fails_is_named_and_the_rest_is_written(page, monkeypatch):
    def fail(_):
        raise ModelError("no convergence.")

    monkeypatch.setattr(RewardAnalysis, "update", fail)
    assert "could not be fitted: no convergence." in page().text


def test_answers_that_arrive_meanwhile_are_admitted(study, add_visit, tmp_path, qapp):
    steps = write_report(study.folder, tmp_path / "report.html")
    next(steps)
    add_visit(study)
    list(steps)
    assert "changed while this report" in Page(tmp_path / "report.html").text


def test_a_failed_report_leaves_the_last_one(page, tmp_path, monkeypatch):
    before = page().text
    monkeypatch.setattr(writing, "describe_procedure", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        page()
    assert Page(tmp_path / "report.html").text == before


def test_a_report_never_overwrites_another_kind_of_file(study):
    with pytest.raises(StudyError, match=r"ends in \.html"):
        list(write_report(study.folder, study.store_file))


def test_the_report_opens_on_the_results_and_holds_no_free_text(tmp_path, qapp, monkeypatch):
    monkeypatch.setattr(comparison, "applicable", lambda _: list(BASELINES))
    study = Study.create(tmp_path / "compare", "compare")
    list(simulate(study, 5))
    with study.open_store() as store, store.transaction():
        comments = store.records(Response, item="comment")
        for comment in comments:
            store.update(Response, comment.id, text="Zbigniew was here")
    request_tests(study.folder)
    list(write_report(study.folder, tmp_path / "report.html"))
    report = Page(tmp_path / "report.html")
    assert comments
    assert next(iter(report.pictures)) == "results"
    assert "The tests were seen early" in report.text
    drawn = [ElementTree.tostring(svg).decode() for own in report.pictures.values() for svg in own]
    assert "Zbigniew" not in (tmp_path / "report.html").read_text("utf-8") + "".join(drawn)
