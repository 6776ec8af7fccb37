"""Merging another study into the open one, with buttons for what a merge cannot decide."""

from functools import partial
from pathlib import Path

from app.lab.frame.context import LabContext
from app.lab.widgets.parts import ask
from app.lab.work import importing
from study.store.merge import Deletions, Namesakes
from study.store.merge.questions import Questions

_TITLE = "Merge"
_NAMESAKES = {"Same people": Namesakes.SAME, "Different people": Namesakes.DIFFERENT}
_DELETIONS = {"Keep their answers": Deletions.KEEP, "Erase them here too": Deletions.APPLY}


def start_merge(
    context: LabContext,
    other: Path,
    namesakes: Namesakes | None = None,
    deletions: Deletions | None = None,
) -> None:
    then = partial(_finish, context, other, namesakes, deletions)
    context.start("Merging", importing.merge_in, other, namesakes, deletions, then=then)


def _finish(
    context: LabContext,
    other: Path,
    namesakes: Namesakes | None,
    deletions: Deletions | None,
    result: str | Questions,
) -> None:
    if isinstance(result, str):
        context.notices.tell(result)
        return
    if result.imported_twice:
        text = (
            f"{result.about_imported_twice}\n\nIf one file corrects the other, cancel, and first "
            "undo the other's import."
        )
        if not ask(context.window, _TITLE, text, "Keep both sides' answers"):
            return
        namesakes = Namesakes.SAME
    if result.namesakes:
        text = f"{result.about_namesakes}\n\nDoes a name mean the same person on both sides?"
        if not (choice := ask(context.window, _TITLE, text, *_NAMESAKES)):
            return
        namesakes = _NAMESAKES[choice]
    if result.deletions:
        text = f"{result.about_deletions}\n\nErasing reaches the backups, and cannot be undone."
        if not (choice := ask(context.window, _TITLE, text, *_DELETIONS)):
            return
        deletions = _DELETIONS[choice]
    start_merge(context, other, namesakes, deletions)
