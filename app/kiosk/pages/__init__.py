"""A page for each of the protocol's screens. A page draws its screen and emits what was pressed."""

from app.kiosk.pages.consent import ConsentPage
from app.kiosk.pages.notices import NoticePage
from app.kiosk.pages.page import Page, PageContext
from app.kiosk.pages.pair import PairPage
from app.kiosk.pages.questions import QuestionPage
from app.kiosk.pages.rollout import RolloutPage
from app.kiosk.pages.showcase import AttractPage, OverviewPage
from study.protocol import screens

__all__ = ["Page", "PageContext", "page_for"]


def page_for(screen: screens.Screen, context: PageContext) -> Page:
    match screen:
        case screens.Attract():
            return AttractPage(context)
        case screens.Consent():
            return ConsentPage(context)
        case screens.RepeatQuestion() | screens.Question():
            return QuestionPage(context, screen)
        case screens.Overview():
            return OverviewPage(context, screen)
        case screens.Rollout():
            return RolloutPage(context, screen)
        case screens.Pair():
            return PairPage(context)
        case _:
            return NoticePage(context, screen)
