from app.lab.frame.window import ANALYSIS
from app.simulation import simulate
from study.folder import Study


def test_analysis_opens_on_results_whose_tests_come_only_on_request(
    open_window, tmp_path, until, answer
):
    study = Study.create(tmp_path / "compare", "compare")
    list(simulate(study, 5))
    window = open_window(study)
    window.tabs.setCurrentIndex(ANALYSIS)
    pane = window.analysis_tab.results
    until(lambda: pane.up_to_date and pane.show_tests.isVisible())
    assert "results.rating.paper" not in pane.page.cards
    answer("Show the tests")
    pane.show_tests.click()
    until(lambda: pane.up_to_date and "results.rating.paper" in pane.page.cards)
    assert not pane.show_tests.isVisible()
    assert "seen early" in pane.page.statements["results.early"].text
