"""Edits to the questions and pages of a draft."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

from app.lab.study_tab.drafts import texts
from app.lab.study_tab.drafts.design_draft import DesignDraft
from app.lab.study_tab.drafts.fields import default_of
from app.lab.study_tab.drafts.toml_text import Values
from study.design.design import QUESTIONNAIRE_FILE
from study.design.questionnaire import Page, When
from study.design.questions import COMMON_FIELDS, QUESTION_KINDS, Check, Item
from study.errors import StudyError
from study.tables.scales.rows import AGREEMENT

_OF_A_CHECK = ("right", "right_range", "if_wrong")


@dataclass(frozen=True)
class Position:
    """One question on a page, by their ids, or with no `item`, the whole page."""

    page: str
    item: str | None = None


def when_of(page: Values) -> When:
    return When(page.get("when", When.BEFORE))


def is_bare_question(page: Values) -> bool:
    """Whether the page is one question and nothing else, which the outline shows as one row."""
    return len(page.get("items", ())) == 1 and not (page.get("title") or page.get("text"))


def value_of(entry: Values, name: str, model: type[Item | Page] = Item) -> Any:
    return entry[name] if name in entry else default_of(model.model_fields[name])


def fields_of(item: Values) -> set[str]:
    """The fields that apply to an item, by its kind and by whether it is a check."""
    kind = QUESTION_KINDS[value_of(item, "kind")]
    fields = {*COMMON_FIELDS, *kind.fields} - set(() if kind.ordered else ("domain",))
    if value_of(item, "check") == Check.NONE:
        return fields - set(_OF_A_CHECK)
    if "right" in fields:
        return fields - {"right" if item.get("right_range") else "right_range"}
    return fields


class QuestionEdits:
    """What the outline can do to a draft's questions and pages.

    Methods that add or move something return where it now is.
    """

    def __init__(self, draft: DesignDraft) -> None:
        self._draft = draft
        # What a change of kind took off each item, for when the kind is changed back.
        self.set_aside: dict[str, Values] = {}

    @property
    def items(self) -> dict[str, Values]:
        return {item["id"]: item for item in self._draft.entries("items")}

    @property
    def pages(self) -> dict[str, Values]:
        """In the order of a visit, with a page made up for each item that is on none."""
        pages = self._draft.entries("pages")
        placed = {item for page in pages for item in page.get("items", ())}
        made_up = [_own_page(item) for item in self.items if item not in placed]
        return {page["id"]: page for page in _in_order([*made_up, *pages])}

    def items_at(self, positions: Iterable[Position]) -> list[str]:
        pages = self.pages
        found = ([p.item] if p.item else pages[p.page].get("items", []) for p in positions)
        return list(dict.fromkeys(item for items in found for item in items))

    def set_on_items(self, ids: Sequence[str], name: str, value: Any) -> None:
        with self._draft.change(("items", *ids, name)):
            items = self.items
            for item in (items[id_] for id_ in ids):
                self._put("items", item, name, value)
                if name in ("kind", "check"):
                    self._fit_to_kind(item)

    def set_on_pages(self, ids: Sequence[str], name: str, value: Any) -> None:
        with self._arranging(("pages", *ids, name)) as pages:
            for page in pages:
                if page["id"] in ids:
                    self._put("pages", page, name, value)

    def rename_item(self, old: str, new: str) -> None:
        if not new or new.casefold() in map(str.casefold, self.items.keys() - {old}):
            raise StudyError(f"Another question is called {new}." if new else "It needs a name.")
        with self._arranging() as pages:
            self.items[old]["id"] = new
            for page in pages:
                if old in page.get("items", ()):
                    page["items"] = [new if item == old else item for item in page["items"]]
            self._draft.file(QUESTIONNAIRE_FILE).note_renaming(old, new)
            texts.move_texts(self._draft, f"items.{old}.text", f"items.{new}.text")

    def add_text_page(
        self, when: When, after: str | None = None, conditions: Sequence[str] = ()
    ) -> Position:
        with self._arranging() as pages:
            page = {"id": self._unused("page_", pages)}
            self._put("pages", page, "conditions", list(conditions))
            self._insert(pages, [page], when, after)
        return Position(page["id"])

    def add_question(self, kind: str, when: When, after: str | None = None) -> Position:
        with self._arranging() as pages:
            item = self._add_item({"kind": kind} if kind != "scale" else {}, "Q", pages)
            self._insert(pages, [page := _own_page(item)], when, after)
        return Position(page["id"])

    def add_question_to(self, page_id: str) -> Position:
        """The new question is like the page's last one, but for its words."""
        with self._arranging() as pages:
            page = next(page for page in pages if page["id"] == page_id)
            last = self.items[page["items"][-1]] if page.get("items") else {}
            shared = ("kind", "domain", "options", "points", "minimum", "maximum", "required")
            item = self._add_item({k: last[k] for k in shared if k in last}, "Q", pages)
            page["items"] = [*page.get("items", ()), item]
        return Position(page_id, item)

    def add_scale(
        self, items: Sequence[Values], title: str, when: When, after: str | None = None
    ) -> Position:
        """On one page. An item with no id is numbered after its scale."""
        taken = {id_.casefold() for id_ in self.items}
        if clash := [item["id"] for item in items if item.get("id", "").casefold() in taken]:
            raise StudyError(f"The study already has a question called {clash[0]}.")
        with self._arranging() as pages:
            stems = ["_".join(item.get("domain", "item").split()) + "_" for item in items]
            ids = [self._add_item(i, stem, pages) for i, stem in zip(items, stems, strict=True)]
            page: Values = {"id": self._unused("page_", pages)}
            self._put("pages", page, "title", title)
            self._insert(pages, [page], when, after)
            page["items"] = ids
        return Position(page["id"])

    def remove(self, positions: Sequence[Position]) -> None:
        """A question goes for good, with its translations, unless it is asked elsewhere too."""
        with self._arranging() as pages:
            self._take(pages, positions)

    def move(
        self, positions: Sequence[Position], when: When, before: str | None = None
    ) -> list[Position]:
        """To a place, ahead of the page `before` or else last. Questions leave their page."""
        with self._arranging() as pages:
            ids = [page["id"] for page in pages]
            later = ids[ids.index(before) :] if before else []
            moved = self._take(pages, positions)
            for page in moved:
                self._put("pages", page, "when", when.value)
            index = next((i for i, page in enumerate(pages) if page["id"] in later), len(pages))
            pages[index:index] = moved
        return [Position(page["id"]) for page in moved]

    def move_onto(self, positions: Sequence[Position], target: Position) -> list[Position]:
        """Put the questions on a page: ahead of the target's item, or with none, last."""
        items, asked = self.items_at(positions), self.pages[target.page].get("items", [])
        index = asked.index(target.item) if target.item else len(asked)
        ahead, behind = (
            [i for i in part if i not in items] for part in (asked[:index], asked[index:])
        )
        with self._arranging() as pages:
            for page in list(pages):
                if page["id"] == target.page:
                    page["items"] = [*ahead, *items, *behind]
                elif own := self.items_at(p for p in positions if p.page == page["id"]):
                    self._leave(pages, page, own)
        return [Position(target.page, item) for item in items]

    def shift(self, positions: Sequence[Position], by: int) -> list[Position]:
        """One row up (-1) or down (1): questions within their page, and pages through the visit."""
        whole = {position.page for position in positions if not position.item}
        with self._arranging() as pages:
            for page in pages:
                chosen = {p.item for p in positions if p.page == page["id"] not in whole}
                if chosen:
                    page["items"] = _shifted(page["items"], chosen, by)
            # The places stand in the row as markers, so that a page can step past one.
            row = [
                entry
                for when in When
                for entry in (when, *(Position(p["id"]) for p in pages if when_of(p) == when))
            ]
            by_id, when = {page["id"]: page for page in pages}, When.BEFORE
            pages.clear()
            for entry in _shifted(row[1:], set(positions), by):
                if isinstance(entry, When):
                    when = entry
                else:
                    self._put("pages", by_id[entry.page], "when", when.value)
                    pages.append(by_id[entry.page])
        return list(positions)

    def ask_again(self, positions: Sequence[Position], when: When) -> list[Position]:
        """The same questions, on a new page at another place."""
        with self._arranging() as pages:
            page = {"id": self._unused("page_", pages), "items": self.items_at(positions)}
            self._insert(pages, [page], when, None)
        return [Position(str(page["id"]))]

    def join(self, positions: Sequence[Position]) -> list[Position]:
        """Put the questions on the page of the first. A page with a text of its own stays."""
        first = Position(positions[0].page)
        self.move_onto([p for p in positions if p.page != first.page], first)
        return [first]

    def split(self, positions: Sequence[Position]) -> list[Position]:
        """Give each question a page of its own. The first keeps the page that it is on."""
        made: list[Values] = []
        chosen = {id_: self.items_at(p for p in positions if p.page == id_) for id_ in self.pages}
        with self._arranging() as pages:
            for page in list(pages):
                items, index = chosen[page["id"]], pages.index(page) + 1
                for item in reversed(items[items == page.get("items") :]):
                    page["items"] = [other for other in page["items"] if other != item]
                    made.insert(0, self._page_like(page, [item], pages))
                    pages.insert(index, made[0])
        return [Position(page["id"]) for page in made]

    @contextmanager
    def _arranging(self, field: object = None) -> Iterator[list[Values]]:
        """Every page as a list to change. Whatever is on none of them afterwards is removed."""
        with self._draft.change(field):
            before = self.pages
            pages = list(before.values())
            yield pages
            pages, items = _in_order(pages), self.items
            asked = Counter(item for page in pages for item in page.get("items", ()))
            for id_ in before.keys() - {page["id"] for page in pages}:
                for part in ("title", "text"):
                    texts.move_texts(self._draft, f"pages.{id_}.{part}", None)
            for id_ in items.keys() - asked.keys():
                texts.move_texts(self._draft, f"items.{id_}.text", None)
            # The file need not spell out the pages that are made up when it is read.
            for item, times in asked.items():
                if times > 1 or pages[0] != _own_page(item):
                    break
                del pages[0]
            file = self._draft.file(QUESTIONNAIRE_FILE)
            file.set("items", [items[id_] for id_ in asked] or None)
            file.set("pages", pages or None)

    def _put(self, table: str, entry: Values, name: str, value: Any) -> None:
        """A default that the file does not spell out is not written."""
        saved = self._draft.file(QUESTIONNAIRE_FILE).saved.get(table, ())
        field = (Item if table == "items" else Page).model_fields[name]
        entry[name] = value
        spelt_out = any(other["id"] == entry["id"] and name in other for other in saved)
        if value == default_of(field) and not (spelt_out or field.is_required()):
            del entry[name]

    def _fit_to_kind(self, item: Values) -> None:
        aside = self.set_aside.setdefault(item["id"], {})
        kind = QUESTION_KINDS[value_of(item, "kind")]
        used = {*COMMON_FIELDS, *kind.fields}
        item |= {name: aside.pop(name) for name in used & aside.keys() if name not in item}
        if "check" not in used or value_of(item, "check") == Check.NONE:
            used -= set(_OF_A_CHECK)
        aside |= {name: item.pop(name) for name in item.keys() - used}
        if kind.ordered and "options" in used:
            item.setdefault("options", list(AGREEMENT))

    def _add_item(self, values: Values, stem: str, pages: list[Values]) -> str:
        item = {"id": values.get("id") or self._unused(stem, pages), **values}
        item.setdefault("text", "")
        self.set_aside.pop(item["id"], None)
        self._fit_to_kind(item)
        self._draft.file(QUESTIONNAIRE_FILE).set("items", [*self.items.values(), item])
        return str(item["id"])

    def _unused(self, stem: str, pages: list[Values]) -> str:
        """An id that is not in use, and was not when the file was last saved."""
        saved = self._draft.file(QUESTIONNAIRE_FILE).saved
        entries = (*pages, *self.items.values(), *saved.get("items", ()), *saved.get("pages", ()))
        taken = {entry["id"].casefold().removeprefix("item ") for entry in entries}
        return next(f"{stem}{n}" for n in count(1) if f"{stem}{n}".casefold() not in taken)

    def _insert(
        self, pages: list[Values], new: list[Values], when: When, after: str | None
    ) -> None:
        for page in new:
            self._put("pages", page, "when", when.value)
        index = next((i for i, page in enumerate(pages, 1) if page["id"] == after), len(pages))
        pages[index:index] = new

    def _take(self, pages: list[Values], positions: Sequence[Position]) -> list[Values]:
        """Take these out of `pages`, as pages: questions that leave others behind get a new one."""
        taken, known = [], list(pages)
        for page in list(pages):
            chosen = [position.item for position in positions if position.page == page["id"]]
            items = [item for item in page.get("items", ()) if item in chosen]
            if None in chosen or (chosen and items == page["items"] and not page.get("text")):
                pages.remove(page)
                taken.append(page)
            elif chosen:
                self._leave(pages, page, items)
                taken.append(self._page_like(page, items, known + taken))
        return taken

    def _leave(self, pages: list[Values], page: Values, items: Sequence[str]) -> None:
        self._put("pages", page, "items", [item for item in page["items"] if item not in items])
        if not (page.get("items") or page.get("text")):
            pages.remove(page)

    def _page_like(self, page: Values, items: list[str], pages: list[Values]) -> Values:
        shared: Values = {name: page[name] for name in ("when", "conditions") if name in page}
        return {"id": self._unused("page_", pages), **shared, "items": items}


def _own_page(item: str) -> Values:
    return {"id": f"item {item}", "items": [item]}


def _in_order(pages: Iterable[Values]) -> list[Values]:
    places = {when: place for place, when in enumerate(When)}
    return sorted(pages, key=lambda page: places[page.get("when", When.BEFORE)])


def _shifted(row: Sequence[Any], chosen: set[Any], by: int) -> list[Any]:
    """Each of the chosen steps past its neighbour, unless that is chosen too."""
    result = list(row)[::-by]
    for i in range(1, len(result)):
        if result[i] in chosen and result[i - 1] not in chosen:
            result[i - 1], result[i] = result[i], result[i - 1]
    return result[::-by]
