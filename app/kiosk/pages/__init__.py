"""A page for each of the protocol's screens. A page draws its screen and emits what was pressed."""

from app.kiosk.pages.consent import ConsentPage
from app.kiosk.pages.notices import NoticePage
from app.kiosk.pages.page import Page, Props
from app.kiosk.pages.pair import PairPage
from app.kiosk.pages.questions import QuestionPage
from app.kiosk.pages.rollout import RolloutPage
from app.kiosk.pages.showcase import AttractPage, OverviewPage
from study.protocol import screens

__all__ = ["Page", "Props", "page_for"]


def page_for(screen: screens.Screen, props: Props) -> Page:
    match screen:
        case screens.Attract():
            return AttractPage(props)
        case screens.Consent():
            return ConsentPage(props)
        case screens.RepeatQuestion() | screens.Question():
            return QuestionPage(props, screen)
        case screens.Overview():
            return OverviewPage(props, screen)
        case screens.Rollout():
            return RolloutPage(props, screen)
        case screens.Pair():
            return PairPage(props)
        case _:
            return NoticePage(props, screen)
