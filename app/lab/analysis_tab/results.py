"""The Results page, with the button that shows its tests before the planned size."""

from functools import partial

from app.lab.frame.context import LabContext
from app.lab.widgets.panes import LivePane
from app.lab.widgets.parts import STRETCH, ask, button, frame, row
from app.lab.work import analysing

_WITHHELD = "results.withheld"
_WARNING = (
    "The study has not reached its planned size. The report will say that the tests were seen "
    "early. They stay on show until the next visit is completed."
)


class ResultsPane(LivePane):
    """The live results of the open study."""

    def __init__(self, context: LabContext) -> None:
        super().__init__(context, "app.analysis.kept.analyses:KeptResults")
        self._context = context
        self.show_tests = button("Show the tests now…", self._ask_for_tests)
        self._offer = frame(row(self.show_tests, STRETCH))
        self._offer.hide()
        self.stack.insertWidget(1, self._offer)

    def clear(self) -> None:
        super().clear()
        self._offer.hide()

    def _finished(self, keys: list[str]) -> None:
        super()._finished(keys)
        self.page.put_in_order(keys)
        self._offer.setVisible(_WITHHELD in keys)

    def _ask_for_tests(self) -> None:
        if ask(self, "Show the tests early?", _WARNING, "Show the tests"):
            request = partial(analysing.call, "app.analysis.results.analysis:request_tests")
            self._context.start("Testing", request, then=lambda _: self._start_over())
