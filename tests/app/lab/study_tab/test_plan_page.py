from study.folder import Study


def test_a_changed_spread_changes_the_plan_and_a_crowd_tries_a_copy(open_window, tmp_path, until):
    study = Study.create(tmp_path / "compare", "compare")
    window = open_window(study)
    window.study_tab.show_page("Plan")
    page = window.study_tab.page("Plan")

    def says(words):
        return words in getattr(page.page.statements.get("plan.answer"), "text", "")

    until(lambda: says("Only more clips will do") and page.spreads["clips"].value() == 0.3)
    page.spreads["clips"].setValue(0.05)
    until(lambda: says("you need"))
    page.crowd.setValue(2)
    asked = []
    window.context.rehearsal_wanted.connect(asked.append)
    page.favoured.setCurrentText("none of these")
    page.start_crowd.click()
    assert [rehearsal.points for rehearsal in asked] == [0]
    until(lambda: len(window.context.open.snapshot.visits) == 2)
    assert window.analysis_tab.results.isVisible()
    assert window.context.open.study.settings().factors == study.settings().factors
    with study.read_store() as store:
        assert not store.visits()
