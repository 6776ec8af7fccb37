"""From a cell to a reply, for each kind of question."""

from collections.abc import Callable

from study.design.questions import DECLINED, Control, Item, Reply
from study.tables.importing.answer_cells import QUALTRICS_UNANSWERED, answer_reader
from study.tables.reading.labels import label_key, label_reader
from study.tables.reading.numbers import readings
from study.tables.reading.table import Table

_MIDDLES = ("neither", "neutral", "neither agree nor disagree", "neither disagree nor agree")
_SEPARATORS = "|;,"
_MOST_PIECES = 12
ReplyReader = Callable[[str], Reply | None]


def reply_reader(table: Table, item: Item) -> ReplyReader:
    """A function from a cell to its reply: None if it has none, KeyError if it cannot be one."""
    if item.control == Control.TEXT_BOX:
        unanswered = ("", QUALTRICS_UNANSWERED) if table.qualtrics else ("",)
        return lambda text: None if text in unanswered else Reply(text=text)
    if item.control in (Control.KEYPAD, Control.SLIDER):
        return answer_reader(table, _number_reader(item))
    read_option = answer_reader(table, _option_reader(item))
    return _several_reader(read_option) if item.control == Control.TICK_BOXES else read_option


def expected_of(item: Item) -> str:
    """What a cell should have been, for an error."""
    span = f"{item.values[0]:,} to {item.values[-1]:,}" if item.values else ""
    if item.options:
        return f"should be {span}, or an option of {item.id} in questionnaire.toml"
    return f"should be a whole number from {span}, as {item.id} is in questionnaire.toml"


def _no_answers() -> dict[str, Reply | None]:
    return {QUALTRICS_UNANSWERED: None, DECLINED: Reply(declined=True)}


def _number_reader(item: Item) -> ReplyReader:
    read_word = label_reader(_no_answers())

    def read(text: str) -> Reply | None:
        """Of the two readings of 1,200, only one is whole. Both of 1.000 are, so it is refused."""
        whole = {int(number) for number in readings(text).values() if number.is_integer()}
        possible = [number for number in whole if number in item.values]
        return Reply(possible[0]) if len(possible) == 1 else read_word(text)

    return read


def _option_reader(item: Item) -> ReplyReader:
    """Where options are themselves numbers, a cell gives the one that the person saw."""
    labels = {option: number for number, option in enumerate(item.options, 1)}
    labels |= zip(item.ends, (item.values[0], item.values[-1]), strict=False)
    middles = {m: n for o, n in labels.items() if label_key(o) in _MIDDLES for m in _MIDDLES}
    shifted = any(
        number not in found.values()
        for option, number in labels.items()
        if (found := readings(option))
    )
    numbers = {} if shifted else {str(number): number for number in item.values}
    replies = {text: Reply(number) for text, number in (numbers | middles | labels).items()}
    return label_reader(_no_answers() | replies)


def _several_reader(read_option: ReplyReader) -> ReplyReader:
    def read(text: str) -> Reply | None:
        for separator in _SEPARATORS:
            if (replies := _split(text.split(separator), separator, read_option)) is not None:
                chosen = sorted({reply.value for reply in replies if reply.value is not None})
                if chosen and any(reply.declined for reply in replies):
                    break
                return Reply(chosen=tuple(chosen)) if chosen else next(iter(replies), None)
        raise KeyError(text)

    return read


def _split(pieces: list[str], separator: str, read_option: ReplyReader) -> list[Reply] | None:
    """An option may hold the separator, so the longest run of pieces that is one goes first."""
    replies = []
    while pieces:
        for length in range(min(len(pieces), _MOST_PIECES), 0, -1):
            text = separator.join(pieces[:length]).strip()
            if length > 1 and readings(text):  # 1,200 is two options, and no number.
                continue
            try:
                reply = read_option(text)
            except KeyError:
                continue
            replies += [reply] if reply else []
            pieces = pieces[length:]
            break
        else:
            return None
    return replies
