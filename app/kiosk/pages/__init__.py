"""A page for each of the protocol's screens. A page draws its screen and emits what was pressed."""

from collections.abc import Callable
from typing import Any

from app.kiosk.pages.consent import ConsentPage
from app.kiosk.pages.notices import NoticePage
from app.kiosk.pages.page import Page, PageContext
from app.kiosk.pages.pair import PairPage
from app.kiosk.pages.questions import QuestionPage, RepeatPage
from app.kiosk.pages.reading import DebriefingPage, TextPage
from app.kiosk.pages.rollout import RolloutPage
from app.kiosk.pages.showcase import AttractPage, OverviewPage
from study.protocol import screens

__all__ = ["PAGES", "Page", "PageContext"]

PAGES: dict[type[screens.Screen], Callable[[PageContext, Any], Page]] = {
    screens.Attract: AttractPage,
    screens.Consent: ConsentPage,
    screens.RepeatQuestion: RepeatPage,
    screens.TextPage: TextPage,
    screens.Question: QuestionPage,
    screens.Overview: OverviewPage,
    screens.Instructions: NoticePage,
    screens.Rollout: RolloutPage,
    screens.Pair: PairPage,
    screens.StillThere: NoticePage,
    screens.ConfirmStop: NoticePage,
    screens.Debriefing: DebriefingPage,
    screens.Thanks: NoticePage,
    screens.OutOfOrder: NoticePage,
}
