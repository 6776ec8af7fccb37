from app.analysis.findings import Role, Statement, Table
from app.lab.work.analysing import SentFindings


def table(rows, cell="x"):
    return Table("table", "Title", "Reading", ["a"], [[cell]] * rows)


def test_what_is_unchanged_is_not_sent_again():
    sent = SentFindings()
    assert list(sent.changes([table(1)])) == [table(1)]
    assert list(sent.changes([table(1)])) == []


def test_a_table_grows_row_by_row_once_and_is_later_replaced_whole():
    sent = SentFindings()
    assert list(sent.changes([table(1), table(2)])) == [table(1), table(2)]
    assert list(sent.changes([table(1, "y"), table(2, "y")])) == [table(2, "y")]
    assert list(sent.changes([table(1, "z")])) == [table(1, "z")]


def test_a_finding_that_went_is_sent_when_it_returns():
    sent = SentFindings()
    updates = [list(sent.changes(findings)) for findings in ([table(1)], [], [table(1)])]
    assert updates[2] == [table(1)]


def test_an_old_shortfall_is_withdrawn_before_a_new_result():
    sent = SentFindings()
    list(sent.changes([Statement("few", Role.SHORTFALL, "Needs 5 more.")]))
    assert list(sent.changes([table(1)])) == [Statement("few", Role.SHORTFALL, ""), table(1)]
