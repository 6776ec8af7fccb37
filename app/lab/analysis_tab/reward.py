"""The page of the learned reward, on which a click chooses a clip or a person."""

from app.lab.frame.context import LabContext
from app.lab.widgets.panes import LivePane


class RewardPane(LivePane):
    """The live reward. A card that comes late, as the people's does, still takes its own place."""

    def __init__(self, context: LabContext) -> None:
        super().__init__(context, "app.analysis.kept.analyses:KeptReward")
        self.page.segment_clicked.connect(self.follow)
        self.page.person_clicked.connect(self.single_out)

    def _finished(self, keys: list[str]) -> None:
        super()._finished(keys)
        self.page.put_in_order(keys)
