"""A kind of trial needs only its declaration, a stage and a simulated answer.

The kinds are fixed when the store is first imported, so this file runs itself in a new process,
with two more: its own, and the example of docs/architecture.md.
"""

import json
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from types import ModuleType

import pytest

import study.trials
from study.declarations import ClipId
from study.protocol.screens import Screen
from study.protocol.stages.stage import Stage
from study.records import Trial, TrialStatus
from study.trials.kind import TrialKind

ROOT = Path(__file__).parents[3]


class Place(StrEnum):
    FIRST = "first"
    SECOND = "second"
    THIRD = "third"


@dataclass(frozen=True, kw_only=True)
class Oddity(Trial):
    table = "oddities"
    first_clip: ClipId
    second_clip: ClipId
    third_clip: ClipId
    odd: Place | None = None
    remark: str | None = None
    choosing_s: float | None = None


ODDITIES = TrialKind(
    record=Oddity,
    noun="odd clip",
    answer="odd",
    seconds="choosing_s",
    stages="__main__:stages",
    description="A row for each three clips of which somebody chose the odd one.",
    codebook={name: {"description": name} for name in ("odd", "remark", "choosing_s")},
)


@dataclass(frozen=True)
class Three(Screen):
    clips: tuple


class OddStage(Stage):
    trials = 1

    def __init__(self, visit):
        super().__init__("oddities", Three(tuple(visit.rng.sample(visit.setup.clips, 3))))
        self.visit = visit

    def press(self, press):
        clips = {f"{p}_clip": clip.id for p, clip in zip(Place, self.screen.clips, strict=True)}
        common = self.visit.next_trial(TrialStatus.ANSWERED, press, practice=False)
        answer = Oddity(odd=press.choice, remark="NA", choosing_s=1.5, **clips, **common)
        self.visit.writes.add(answer)
        self.done = True
        return True


def stages(visit):
    return [OddStage(visit), OddStage(visit)]


def declare_the_kinds():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    *module, simulated_answer = re.findall(r"^```py\n(.*?)^```", page, re.M | re.S)
    guesses = sys.modules["study.trials.guesses"] = ModuleType("study.trials.guesses")
    exec("\n".join(module), vars(guesses))
    study.trials.TRIAL_KINDS += (ODDITIES, guesses.GUESSES)

    from app.simulation import decisions

    exec(simulated_answer, vars(decisions))
    decisions.decide.register(Three, lambda screen, person: (Place.SECOND, 1.0))


def go_through_a_study(folder):
    """What three simulated visits of the new kinds alone leave, wherever answers go."""
    import shutil

    from app.analysis.participants import ParticipantsAnalysis
    from app.simulation import simulate
    from study.check import check
    from study.folder import Study
    from study.store.erasure import delete
    from study.store.merge import merge
    from study.tables.export import export, layout
    from study.tables.importing.importing import import_table

    def rows(name):
        with Study.open(folder / name).read_store() as store:
            return store.rows(Oddity) + store.rows(study.trials.TRIAL_KINDS[-1].record)

    own = Study.create(folder / "own")
    settings = "[visit]\nquestionnaire = false\n[ratings]\nrollouts = 0\n[comparisons]\ncount = 0"
    own.settings_file.write_text(settings, encoding="utf-8")
    list(simulate(own, 3))
    seen = {"stored": rows("own"), "checked": str(check(own))}
    (table,) = (f for f in ParticipantsAnalysis(own.folder).update() if f.key.endswith("answers"))
    seen["analysed"] = dict(zip(table.columns, table.rows[0], strict=True))
    for name in ("private", "public"):
        export(own, folder / name, publication=name == "public")
        text = (folder / name / layout.table_file("oddities")).read_text("utf-8-sig")
        seen[name] = text.splitlines()[0].split(",")
    for kind in ("oddities", "guesses", "oddities"):
        import_table(kind, folder / "private" / layout.table_file(kind), folder / "imported")
    merge(Study.create(folder / "merged"), [own])
    delete(own, seen["stored"][0][1])
    released = ROOT / "tests" / "formats" / "study_1"
    old = Study.open(shutil.copytree(released, folder / "old", copy_function=shutil.copyfile))
    old.open_store().close()
    return seen | {name: rows(name) for name in ("imported", "merged", "own", "old")}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    command = [sys.executable, __file__, tmp_path_factory.mktemp("kinds")]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def test_its_answers_are_stored_and_counted(seen):
    assert len(seen["stored"]) == 9
    assert "6 odd clips, 3 steering judgements" in seen["checked"]
    assert seen["checked"].endswith("No problems.")
    assert (seen["analysed"]["Oddities"], seen["analysed"]["Guesses"]) == ("6", "3")


def test_a_merge_and_an_import_of_the_export_bring_every_field(seen):
    assert seen["merged"] == seen["stored"]
    assert sorted(seen["imported"]) == [pytest.approx(row) for row in sorted(seen["stored"])]


def test_an_export_for_publication_lacks_only_its_free_text_and_clock_and_kiosk(seen):
    assert {"odd", "third_clip", "third", "third_agent", "task"} <= set(seen["public"])
    assert set(seen["private"]) - set(seen["public"]) == {"remark", "at", "kiosk"}


def test_a_deletion_takes_that_persons_answers_alone(seen):
    deleted = seen["stored"][0][1]
    assert seen["own"] == [row for row in seen["stored"] if row[1] != deleted]
    assert len(seen["own"]) == 6


def test_a_study_of_format_1_gains_its_table(seen):
    assert seen["old"] == []


@pytest.mark.parametrize("name", ["task", "count", "first_agent"])
def test_a_field_that_tables_would_mistake_cannot_be_declared(name):
    record = dataclass(frozen=True, kw_only=True)(
        type("Mistaken", (Oddity,), {"__annotations__": {name: int}})
    )
    with pytest.raises(TypeError, match=f"oddities.{name}: means something else"):
        replace(ODDITIES, record=record)


def test_a_kind_cannot_change_what_another_tables_column_means(monkeypatch):
    from study.tables.export import codebook

    clashing = replace(ODDITIES, codebook={"decision_s": {"description": "The time to choose."}})
    monkeypatch.setattr(codebook, "TRIAL_KINDS", (*codebook.TRIAL_KINDS, clashing))
    with pytest.raises(TypeError, match="another table explains it"):
        codebook.declared.__wrapped__()


if __name__ == "__main__":
    declare_the_kinds()
    print(json.dumps(go_through_a_study(Path(sys.argv[1]))))
