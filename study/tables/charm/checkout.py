"""Who is in a checkout, what they answered about themselves, and where their rollouts are."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from study.design.questionnaire import Questionnaire, read_questionnaire
from study.errors import StudyError
from study.tables.reading.reader import read_table

QUESTIONNAIRE_FILE = "questionnaire_response.csv"


@dataclass(frozen=True)
class Participant:
    """A person in the published data. `responses` is by item, with None for one skipped."""

    number: int
    responses: dict[str, int | None]
    rollouts: list[Path]

    @property
    def label(self) -> str:
        return f"exp_{self.number:02}"


def published_questionnaire() -> Questionnaire:
    """Atrium's items measure the same things in other words, so these are kept apart from them."""
    items = (
        item.model_copy(
            update={
                "text": f"Item {item.id} of the published CHARM questionnaire",
                "options": tuple(f"Option {n + 1}" for n in range(len(item.options))),
            }
        )
        for item in read_questionnaire().items
    )
    return Questionnaire(items=tuple(items))


def read_checkout(source: Path) -> list[Participant]:
    """Row i of the questionnaire is the person of folder i. Only its items are read."""
    root = _root(source)
    table = read_table(root / QUESTIONNAIRE_FILE, r"q\d+")
    responses = {}
    for item in published_questionnaire().items:
        column = table.require(item.id)
        responses[item.id] = values = table.whole_numbers(column, least=1)
        table.refuse(values > len(item.options), column, f"should be 1 to {len(item.options)}")
    participants: dict[int, Participant] = {}
    for folder in sorted((root / "data").iterdir()):
        if not (folder.is_dir() and (named := re.fullmatch(r"exp_0*([1-9]\d*)", folder.name))):
            continue
        number = int(named[1])
        if number in participants:
            raise StudyError(f"{folder}: another folder is participant {number} too.")
        if number > len(table):
            raise StudyError(f"{table.path}: has {len(table)} rows, so none for {folder.name}.")
        row = {name: values.iloc[number - 1] for name, values in responses.items()}
        participants[number] = Participant(
            number,
            {name: None if pd.isna(value) else int(value) for name, value in row.items()},
            sorted(path for path in folder.glob("*/agent_*") if path.is_dir()),
        )
    if not any(participant.rollouts for participant in participants.values()):
        raise StudyError(f"{root / 'data'}: has no folder like exp_01/TASK/agent_NAME.")
    return [participants[number] for number in sorted(participants)]


def is_checkout(folder: Path) -> bool:
    return (folder / QUESTIONNAIRE_FILE).is_file() and (folder / "data").is_dir()


def _root(source: Path) -> Path:
    """The checkout, also when given the folder that it was unpacked into."""
    if not source.is_dir():
        cause = "is a file. Unpack it, and give the folder" if source.exists() else "no such folder"
        raise StudyError(f"{source}: {cause}.")
    found = [source] if is_checkout(source) else list(filter(is_checkout, source.iterdir()))
    if len(found) != 1:
        raise StudyError(
            f"{source}: not a CHARM checkout, which has {QUESTIONNAIRE_FILE} and a folder `data`."
        )
    return found[0]
