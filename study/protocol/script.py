"""The stages of a visit, in order."""

from collections.abc import Iterator
from pkgutil import resolve_name

from study.design.questionnaire import When
from study.protocol.stages.pages import RepeatStage
from study.protocol.stages.questions import page_stages
from study.protocol.stages.stage import ActiveVisit, Stage
from study.trials import TRIAL_KINDS


def script(visit: ActiveVisit) -> Iterator[Stage]:
    """From consent to the debriefing, neither included."""
    if visit.setup.settings.visit.ask_repeat:
        yield RepeatStage(visit)
    yield from page_stages(visit, When.BEFORE)
    for kind in sorted(TRIAL_KINDS, key=lambda k: visit.plan.block_order != f"{k.name}_first"):
        for stage in resolve_name(kind.stages)(visit):
            stage.step = stage.step or kind.name
            yield stage
    yield from page_stages(visit, When.END)
