"""Designs for tests to run."""

import tomlkit

AGREE = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]


def write_questionnaire(study, items, pages=()):
    text = tomlkit.dumps({"items": list(items), "pages": list(pages)})
    study.questionnaire_file.write_text(text, encoding="utf-8")


def write_every_kind(study, say=str):
    """Each kind of question alone, five on a shared page, and a page of text."""
    ends, pets = [say("Machinelike"), say("Humanlike")], [say(f"Pet {n}") for n in range(9)]
    kinds = {
        "scale": {"options": [say(label) for label in AGREE]},
        "ends": {"ends": ends, "points": 7},
        "choice": {"options": pets[:3]},
        "slider": {"ends": ends},
        "choices": {"options": pets},
        "number": {"minimum": 18, "maximum": 120},
        "text": {},
    }
    question = say("How well does this describe what you think of robots?")
    items = [
        {"id": kind, "kind": kind, "text": question, "prefer_not_to_say": True, **fields}
        for kind, fields in kinds.items()
    ]
    shared = [{**item, "id": f"shared_{n}"} for n, item in enumerate([*items[:4], items[0]])]
    pages = [
        {"id": "shared", "title": say("Robots"), "items": [item["id"] for item in shared]},
        {"id": "story", "title": say("A story"), "text": say("Once there was a robot. " * 9)},
    ]
    write_questionnaire(study, [*items, *shared], pages)
