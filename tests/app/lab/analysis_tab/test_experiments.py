from app.lab.frame.window import ANALYSIS


def test_an_experiment_is_run_and_drawn_as_simulated(window, until):
    pane = window.analysis_tab.experiments
    window.tabs.setCurrentIndex(ANALYSIS)
    window.analysis_tab.show_pane(pane)
    pane.quick.setChecked(True)
    pane.start()
    until(lambda: not (pane.worker.busy or pane.page.drawing))
    assert pane.state.text() == "Finished" and pane.page.simulated
    assert any(getattr(card.finding, "heatmap", None) for card in pane.page.cards.values())
