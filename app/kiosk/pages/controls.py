"""What an item is answered with: a class for each `Control`, whose widgets lie on a page."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt

from app.kiosk.pages.page import Page
from app.kiosk.widgets import theme
from app.kiosk.widgets.buttons import KioskButton, Option, RepeatableButton, TickBox, Tone, place
from app.kiosk.widgets.geometry import REST, centred, columns, rows, stack
from app.kiosk.widgets.inputs import Slider, TextBox
from app.kiosk.widgets.theme import LEAST_TARGET_PX
from study.design.questions import Control, Reply
from study.protocol import Button, Device
from study.protocol.screens import Entry, Question

_MOST_IN_A_ROW = 6


def place_options(page: Page, options: Sequence[KioskButton], area: QRect) -> None:
    """The options of a question that has the page to itself: in a row if they fit in one."""
    px, count = page.look.px, len(options)
    if page.look.portrait or count > _MOST_IN_A_ROW:
        place(options, stack(area, count, px(104), px(12), rtl=page.rtl))
    else:
        row = centred(area, count * px(400), px(190))
        place(options, columns(row, [REST] * count, px(14), rtl=page.rtl))


class AnswerControl:
    """The widgets that take one item's answer. With `in_row`, it shares the page with others."""

    def __init__(self, page: Page, screen: Question, index: int) -> None:
        self.page, self.look, self.words = page, page.look, page.words
        self.item, self.index = screen.items[index], index
        self.in_row = len(screen.items) > 1
        self.targets: list[KioskButton] = []
        size = 21 if self.in_row else 30
        self.ends = [
            page.label(self.words.label(end), size, theme.AMBER, bold=True)
            for end in self.item.ends
        ]

    def add(self, target: KioskButton) -> None:
        self.targets.append(self.page.adopt(target))

    def enter(self, reply: Reply, device: Device | None, age_s: float = 0.0) -> None:
        self.page.chosen.emit(Entry(self.index, reply), device, age_s)

    def between_ends(self, area: QRect) -> QRect:
        """Place the labels of the two ends, and give the area that is left for the scale."""
        px, rtl = self.look.px, self.page.rtl
        if self.in_row and not self.look.portrait:
            needed = len(self.targets) * (LEAST_TARGET_PX + px(8))
            side = max(px(60), min(px(165), (area.width() - needed) // 2 - px(10)))
            low, scale, high = columns(area, [side, REST, side], px(10), rtl=rtl)
        else:
            label_px = area.height() // 3 if self.in_row else px(80)
            labels, scale = rows(centred(area, height=px(220)), [label_px, REST], px(4))
            side = min(px(260), area.width() // 3)
            low, _, high = columns(labels, [side, REST, side], rtl=rtl)
        for label, cell in zip(self.ends, (low, high), strict=True):
            label.setGeometry(cell)
        return scale

    def show_reply(self, reply: Reply, *, takes_keys: bool) -> None:
        raise NotImplementedError

    def arrange(self, area: QRect) -> None:
        raise NotImplementedError

    def take_focus(self) -> None:
        """Called on the first control of a new page."""

    def take_key(self, key: int, text: str) -> bool:
        """Whether the control has a use of its own for the key."""
        return False


class ButtonsControl(AnswerControl):
    """A button for each option or point. One with no words shows its number."""

    def __init__(self, page: Page, screen: Question, index: int) -> None:
        super().__init__(page, screen, index)
        labels = dict(enumerate(map(self.words.label, self.item.options), 1))
        size = 20 if self.in_row and labels else 29
        for value in self.item.values:
            choice = value if screen.one_press else Entry(index, Reply(value))
            text = labels.get(value, "").strip() or self.words.number(value)
            self.add(Option(page, self.look, text, choice, size=size))

    def show_reply(self, reply: Reply, *, takes_keys: bool) -> None:
        for value, option in enumerate(self.targets, 1):
            option.hotkey = str(value) if takes_keys and value < 10 else ""
            option.setChecked(value == reply.value)
            option.update()

    def take_key(self, key: int, text: str) -> bool:
        focused = any(option.hasFocus() for option in self.targets)
        if taken := focused and text.isdecimal() and int(text) in self.item.values:
            self.page.chosen.emit(self.targets[int(text) - 1].choice, Device.KEYBOARD, 0.0)
        return taken

    def arrange(self, area: QRect) -> None:
        if self.ends or self.in_row:
            scale = self.between_ends(area) if self.ends else area
            cells = columns(scale, [REST] * len(self.targets), self.look.px(8), rtl=self.page.rtl)
            place(self.targets, cells)
        else:
            place_options(self.page, self.targets, area)


class TickBoxesControl(AnswerControl):
    """A tick-box for each option."""

    def __init__(self, page: Page, screen: Question, index: int) -> None:
        super().__init__(page, screen, index)
        self._hint = page.label(self.words("questionnaire.tick_all"), 22, theme.MIST)
        for number, option in enumerate(self.item.options):
            self.add(TickBox(page, self.look, self.words.label(option), number))

    def show_reply(self, reply: Reply, *, takes_keys: bool) -> None:
        for value, box in enumerate(self.targets, 1):
            box.setChecked(value in reply.chosen)
            box.choice = Entry(self.index, Reply(chosen=tuple(sorted({value} ^ {*reply.chosen}))))

    def arrange(self, area: QRect) -> None:
        px = self.look.px
        hint, boxes = rows(centred(area, px(1100)), [px(36), REST], px(8))
        self._hint.setGeometry(hint)
        place(self.targets, stack(boxes, len(self.targets), px(76), px(8), rtl=self.page.rtl))


class KeypadControl(AnswerControl):
    """Ten digits and Erase, under the number so far."""

    def __init__(self, page: Page, screen: Question, index: int) -> None:
        super().__init__(page, screen, index)
        span = self.words(
            "questionnaire.range", lowest=self.item.minimum, highest=self.item.maximum
        )
        self._number = page.label("", 64, theme.AMBER, bold=True)
        self._hint = page.label(span, 22, theme.MIST)
        for digit in (*range(1, 10), 0):
            self.add(RepeatableButton(page, self.look, self.words.number(digit), None, size=36))
        self.add(
            RepeatableButton(page, self.look, self.words("questionnaire.erase"), None, Tone.QUIET)
        )

    def show_reply(self, reply: Reply, *, takes_keys: bool) -> None:
        typed = "" if reply.value is None else str(reply.value)
        self._number.setText("–" if reply.value is None else self.words.number(reply.value))
        self._hint.colour = theme.MIST if not typed or self.item.accepts(reply) else theme.AMBER
        self._hint.update()
        full = len(typed) == len(str(self.item.maximum)) and typed != "0"
        then = [*(typed if full else typed + digit for digit in "1234567890"), typed[:-1]]
        for key, digits in zip(self.targets, then, strict=True):
            key.choice = Entry(self.index, Reply(int(digits) if digits else None))

    def take_key(self, key: int, text: str) -> bool:
        if taken := text.isdecimal() or key == Qt.Key.Key_Backspace:
            pressed = self.targets[(int(text) - 1) % 10 if text.isdecimal() else -1]
            self.page.chosen.emit(pressed.choice, Device.KEYBOARD, 0.0)
        return taken

    def arrange(self, area: QRect) -> None:
        px, gap, side = self.look.px, self.look.px(10), self.look.target(96)
        heights = [px(90), px(36), 2 * side + gap]
        pad = centred(area, px(800), sum(heights) + 2 * gap)
        number, hint, keys = rows(pad, [px(90), px(36), REST], gap)
        self._number.setGeometry(number)
        self._hint.setGeometry(hint)
        digits, erase = columns(keys, [REST, px(160)], gap)
        lines = rows(digits, [REST] * 2, gap)
        place(
            self.targets[:-1], [cell for line in lines for cell in columns(line, [REST] * 5, gap)]
        )
        self.targets[-1].setGeometry(erase)


class SliderControl(AnswerControl):
    """A line with no handle until it is touched."""

    def __init__(self, page: Page, screen: Question, index: int) -> None:
        super().__init__(page, screen, index)
        name = self.words(f"items.{self.item.id}.text")
        self._slider = Slider(page, self.look, name, self.item.values)
        self._slider.moved.connect(lambda value, *press: self.enter(Reply(value), *press))
        self._hint = page.label(self.words("questionnaire.slide"), 22, theme.MIST)
        self._hint.setVisible(not self.in_row)
        self.add(self._slider)

    def show_reply(self, reply: Reply, *, takes_keys: bool) -> None:
        self._slider.show_value(reply.value)

    def take_key(self, key: int, text: str) -> bool:
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._slider.hasFocus():
            self.page.chosen.emit(Button.NEXT, Device.KEYBOARD, 0.0)
            return True
        return self._slider.take_key(key, text, arrows=self._slider.hasFocus() or not self.in_row)

    def arrange(self, area: QRect) -> None:
        if not self.in_row:
            area, hint = rows(centred(area, height=self.look.px(270)), [REST, self.look.px(40)])
            self._hint.setGeometry(hint)
        self._slider.setGeometry(self.between_ends(area))


class TextControl(AnswerControl):
    """A box for free text."""

    def __init__(self, page: Page, screen: Question, index: int) -> None:
        super().__init__(page, screen, index)
        self.box = TextBox(page, self.look, screen.replies[index].text)
        self.box.setAccessibleName(self.words(f"items.{self.item.id}.text"))
        self.box.edited.connect(lambda text: self.enter(Reply(text=text), Device.KEYBOARD))
        self._hint = page.label(self.words("questionnaire.type_here"), 22, theme.MIST)

    def show_reply(self, reply: Reply, *, takes_keys: bool) -> None:
        """The box is ahead of the protocol, never behind it."""

    def take_focus(self) -> None:
        self.box.setFocus()

    def take_key(self, key: int, text: str) -> bool:
        if taken := text.isprintable() and bool(text.strip()):
            self.box.setFocus()
            self.box.insertPlainText(text)
        return taken

    def arrange(self, area: QRect) -> None:
        px = self.look.px
        hint, box = rows(centred(area, px(1000), px(420)), [px(60), REST], px(6))
        self._hint.setGeometry(hint)
        self.box.setGeometry(box)


CONTROLS: dict[Control, type[AnswerControl]] = {
    Control.BUTTONS: ButtonsControl,
    Control.TICK_BOXES: TickBoxesControl,
    Control.KEYPAD: KeypadControl,
    Control.SLIDER: SliderControl,
    Control.TEXT_BOX: TextControl,
}
