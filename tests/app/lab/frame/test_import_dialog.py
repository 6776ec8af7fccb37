from app.lab.frame.import_dialog import ImportDialog
from study.tables.reading.options import TableOptions


def test_the_lists_map_a_table_until_it_can_be_imported(window, until, tmp_path):
    file = tmp_path / "comparisons.csv"
    file.write_bytes("who,one,two,choice\nZoë,x,y,1\nZoë,x,y,0\n".encode("mac-roman"))
    dialog = ImportDialog(window.context, file)
    until(lambda: dialog.columns.boxes)
    assert "needs item names" in dialog.problem.text.text()
    for ours, theirs in {"participant": "who", "left": "one", "right": "two"}.items():
        dialog.columns.boxes[ours].setCurrentText(theirs)
    until(lambda: dialog.labels.boxes)
    assert not dialog.go.isEnabled()
    assert "Zoë" not in dialog.names.text()
    dialog.labels.boxes["1"].setCurrentText("left")
    dialog.labels.boxes["0"].setCurrentText("equal")
    dialog.encoding.setCurrentText("Western (Mac Roman)")
    until(dialog.go.isEnabled)
    assert "Would add 2 comparisons" in dialog.summary.text()
    assert "Zoë" in dialog.names.text()
    assert dialog.options() == TableOptions(
        {"participant": "who", "left": "one", "right": "two"},
        {"1": "left", "0": "equal"},
        "mac-roman",
    )
    dialog.reject()
