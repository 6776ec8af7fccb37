import json
import re
import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from app.simulation import simulate
from study.errors import StudyError
from study.folder import Study
from study.frames import fitted, read_frames
from study.records import Response, VisitStatus
from study.store.erasure import delete
from study.store.merge import merge
from study.store.pseudonyms import publication_key
from study.tables.export import exporting, layout, staging
from study.tables.export.exporting import export
from study.tables.importing.comparisons import feature_names, read_comparisons
from study.tables.importing.importing import import_table
from study.tables.importing.kinds import TABLE_KINDS


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """A simulated study with an exclusion, and an item reworded halfway."""
    study = Study.create(tmp_path_factory.mktemp("crowd") / "study")
    study.change_settings({"consent.contact": "lab@example.org"})
    list(simulate(study, 3))
    text = study.questionnaire_file.read_text(encoding="utf-8")
    study.questionnaire_file.write_text(text.replace("count on", "lean on"), encoding="utf-8")
    list(simulate(study, 3, seed=1))
    with study.open_store() as store:
        store.exclude(store.visits()[1].id, "=Zoë's friend")
    return study


def table(folder, name):
    return pd.read_csv(folder / layout.table_file(name))


def contents(folder):
    """Each file's bytes, and a workbook's once unpacked."""
    found = {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    if layout.WORKBOOK in found:
        with zipfile.ZipFile(folder / layout.WORKBOOK) as archive:
            found[layout.WORKBOOK] = b"".join(map(archive.read, archive.namelist()))
    return found


def import_all(folder, into, kinds=TABLE_KINDS):
    return [import_table(kind, folder / layout.table_file(kind), into).added for kind in kinds]


def test_timeouts_exclusions_and_abandoned_visits_are_marked(study, add_visit, tmp_path):
    add_visit(study, (-2, None), {"Q3": 1}, status=VisitStatus.ABANDONED)
    add_visit(study, (0,), excluded_reason="=Zoë's friend")
    export(study, tmp_path / "out")
    ratings = table(tmp_path / "out", "ratings")
    assert ratings["value"].fillna(9).tolist() == [-2, 9, 0]
    assert ratings["timed_out"].tolist() == [False, True, False]
    assert ratings["left_out"].fillna("").tolist() == ["", "timed_out", "excluded"]
    assert ratings["visit_status"].tolist() == ["abandoned", "abandoned", "completed"]
    assert table(tmp_path / "out", "participants")["excluded_reason"][1] == "'=Zoë's friend"
    answer = table(tmp_path / "out", "questionnaire").loc[0]
    assert (answer["value"], answer["option"], answer["score"]) == (1, "Strongly disagree", 5)
    assert table(tmp_path / "out", "scores").loc[0, ["domain", "mean_score"]].tolist() == [
        "trust",
        5,
    ]


@pytest.mark.parametrize("publication", [False, True])
def test_the_codebook_meets_psych_ds_and_explains_every_column(crowd, tmp_path, publication):
    export(crowd, tmp_path, publication=publication)
    codebook = json.loads((tmp_path / "dataset_description.json").read_bytes())
    assert (codebook["@context"], codebook["@type"]) == ("http://schema.org/", "Dataset")
    assert "simulated" in codebook["name"]
    columns = set()
    for path in (tmp_path / "data").iterdir():
        assert re.fullmatch(r"[a-z]+-[a-zA-Z0-9]+_data\.csv", path.name)
        assert path.read_bytes()[:1].isalpha(), "a byte-order mark would join the first name"
        rows = pd.read_csv(path)
        assert rows["simulated"].all()
        columns |= set(rows.columns)
    meanings = {entry["name"]: entry["description"] for entry in codebook["variableMeasured"]}
    assert set(meanings) == columns
    features = feature_names(read_comparisons(tmp_path / layout.table_file("comparisons")))
    assert sum(text.startswith("The feature") for text in meanings.values()) == 2 * len(features)


def test_the_workbook_holds_the_same_tables_as_the_csv_files(crowd, tmp_path):
    export(crowd, tmp_path)
    sheets = pd.read_excel(tmp_path / layout.WORKBOOK, sheet_name=None)
    for name in ("ratings", "comparisons", "questionnaire"):
        pd.testing.assert_frame_equal(sheets[name], table(tmp_path, name), check_dtype=False)
    assert sheets["participants"]["excluded_reason"][1] == "=Zoë's friend"
    assert sheets["comparisons"][["left_agent", "right_agent"]].notna().all(axis=None)


def test_the_workbook_opens_on_a_row_for_each_person(study, add_visit, tmp_path):
    add_visit(study, (-2, None, 1), {"Q1": 4, "Q3": 1})
    add_visit(study, (), {"Q1": 2})
    export(study, tmp_path / "out")
    people = pd.read_excel(tmp_path / "out" / layout.WORKBOOK).fillna(9)
    assert people[["Q1", "Q3", "mean_trust"]].values.tolist() == [[4, 1, 4.5], [2, 9, 2]]
    assert people.filter(like="mean_rating").values.tolist() == [[-0.5], [9]]
    assert people["n_ratings"].tolist() == [2, 0]


def test_each_box_of_several_choices_has_a_column_to_count(study, add_visit, tmp_path):
    item = 'id = "met"\nkind = "choices"\ntext = "Where?"\noptions = ["At work", "Home", "Shop"]'
    study.questionnaire_file.write_text(f"[[items]]\n{item}\nprefer_not_to_say = true\n")
    for reply in {"chosen": "1;3"}, {"chosen": "2"}, {"declined": True}, {}:
        visit = add_visit(study)
        with study.open_store() as store:
            store.add(Response(visit=visit.id, item="met", value=None, **reply))
    export(study, tmp_path / "out")
    people = pd.read_excel(tmp_path / "out" / layout.WORKBOOK)
    boxes = people[["met_At_work", "met_Home", "met_Shop"]].fillna(9).values.tolist()
    assert boxes == [[1, 0, 1], [0, 1, 0], [9, 9, 9], [9, 9, 9]]


def test_times_have_their_offset(crowd, tmp_path):
    export(crowd, tmp_path)
    assert all(datetime.fromisoformat(at).tzinfo for at in table(tmp_path, "ratings")["at"])


@pytest.mark.parametrize("publication", [False, True])
def test_an_export_adds_nothing_to_its_own_study(crowd, tmp_path, publication):
    export(crowd, tmp_path, publication=publication)
    assert import_all(tmp_path, crowd.folder) == [0, 0, 0]


@pytest.mark.parametrize("kinds", [list(TABLE_KINDS), list(TABLE_KINDS)[::-1]])
def test_a_new_study_made_from_an_export_holds_the_same_data(crowd, tmp_path, kinds):
    export(crowd, tmp_path / "first")
    copy = Study.create(tmp_path / "copy")
    shutil.rmtree(copy.clips_folder)
    copy.clips_folder.mkdir()
    import_all(tmp_path / "first", copy.folder, kinds)
    with read_frames(crowd) as theirs, read_frames(copy) as ours:
        for name in ("participants", "clips", "ratings", "comparisons", "responses"):
            pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name))
        assert "Q1_v2" in ours.items
        assert ours.simulated
        assert ours.store.note("planted_truth") == theirs.store.note("planted_truth")
        for clip in theirs.clips["clip"]:
            assert ours.store.step_bytes(clip) == theirs.store.step_bytes(clip)


def test_a_table_taken_out_of_its_export_still_fits_the_same_rows(crowd, tmp_path):
    export(crowd, tmp_path / "out")
    copy = Study.create(tmp_path / "copy")
    shutil.rmtree(copy.clips_folder)
    for kind in ("ratings", "comparisons"):
        shutil.copy(tmp_path / "out" / layout.table_file(kind), tmp_path / "t.csv")
        import_table(kind, tmp_path / "t.csv", copy.folder)
    with read_frames(crowd) as theirs, read_frames(copy) as ours:
        assert ours.simulated
        same = ["participant", "value", "delay_s", "reward", "task", "agent", "window"]
        pd.testing.assert_frame_equal(fitted(ours.ratings)[same], fitted(theirs.ratings)[same])
        sums = ours.features(fitted(ours.comparisons))
        direct = fitted(read_comparisons(tmp_path / "t.csv"))
        for name, expected in theirs.features(fitted(theirs.comparisons)).items():
            assert sums[name].tolist() == expected.tolist()
            assert direct[[f"left_{name}", f"right_{name}"]].values.tolist() == expected.tolist()


def test_simulated_rows_never_join_real_ones(crowd, study, add_visit, tmp_path):
    add_visit(study)
    export(crowd, tmp_path / "out")
    with pytest.raises(StudyError, match="holds real people's answers"):
        import_all(tmp_path / "out", study.folder)


def test_an_empty_study_exports_and_imports(study, tmp_path):
    for publication in (False, True):
        export(study, tmp_path / "out", publication=publication)
        assert import_all(tmp_path / "out", tmp_path / "copy") == [0, 0, 0]


def test_a_publication_has_no_id_time_code_or_free_text_and_keeps_the_answers(crowd, tmp_path):
    export(crowd, tmp_path / "full")
    export(crowd, tmp_path / "public", publication=True)
    people, ratings = (table(tmp_path / "full", name) for name in ("participants", "ratings"))
    secrets = [*people["participant"], *people["code"], *ratings["answer_id"]]
    secrets += [*people["seed"].astype(str), people["started_at"][0][:10], "Zoë", "example.org"]
    published = b"".join(contents(tmp_path / "public").values())
    assert [secret for secret in secrets if secret.encode() in published] == []
    public = table(tmp_path / "public", "ratings")
    assert public["participant"].is_monotonic_increasing

    def by_person(rows):
        return sorted(rows.fillna({"value": 9}).groupby("participant")["value"].agg(list))

    assert by_person(public) == by_person(ratings)
    assert import_all(tmp_path / "public", tmp_path / "copy")[0] == len(ratings)


def test_a_deleted_person_does_not_return_through_a_publication(study, add_visit, tmp_path):
    visit = add_visit(study)
    export(study, tmp_path / "out", publication=True)
    delete(study, visit.id)
    assert import_all(tmp_path / "out", study.folder) == [0, 0, 0]


def test_a_merged_kiosks_publication_neither_doubles_nor_revives_people(study, add_visit, tmp_path):
    other, middle = (Study.create(tmp_path / name) for name in ("other", "middle"))
    add_visit(other)
    gone = add_visit(other)
    merge(middle, [other])
    merge(study, [middle])
    delete(study, gone.id)
    export(other, tmp_path / "out", publication=True)
    assert import_all(tmp_path / "out", study.folder) == [0, 0, 0]


def test_copies_of_a_study_publish_a_person_under_one_id_and_no_key(study, add_visit, tmp_path):
    add_visit(study)
    copy = Study(shutil.copytree(study.folder, tmp_path / "copy"))
    export(study, tmp_path / "a", publication=True)
    export(copy, tmp_path / "b", publication=True)
    export(study, tmp_path / "full")
    assert table(tmp_path / "a", "participants").equals(table(tmp_path / "b", "participants"))
    with study.open_store() as store:
        key = publication_key(store).encode()
    for folder in ("a", "full"):
        assert key not in b"".join(contents(tmp_path / folder).values())


def test_a_full_export_is_kept_out_of_a_published_folder(study, tmp_path):
    export(study, tmp_path / "out", publication=True)
    with pytest.raises(StudyError, match="holds an export for publication"):
        export(study, tmp_path / "out")


def test_answers_given_during_an_export_are_in_none_of_its_tables(
    study, add_visit, tmp_path, monkeypatch
):
    add_visit(study)
    make = exporting.tables

    def with_visitors(frames):
        for table in make(frames):
            yield table
            add_visit(study)

    monkeypatch.setattr(exporting, "tables", with_visitors)
    rows = export(study, tmp_path / "out").rows
    assert (rows["participants"], rows["ratings"]) == (1, 1)


@pytest.mark.parametrize("failing_move", [1, 2, 7, 22])
def test_a_failed_export_leaves_the_last_one_whole(
    study, add_visit, tmp_path, monkeypatch, failing_move
):
    export(study, tmp_path / "out")
    before = contents(tmp_path / "out")
    add_visit(study)
    moves, replace = [], Path.replace

    def flaky(source, target):
        moves.append(source)
        if len(moves) == failing_move:
            raise OSError("the disk failed")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", flaky)
    with pytest.raises(OSError, match="the disk failed"):
        export(study, tmp_path / "out")
    assert contents(tmp_path / "out") == before


def test_the_next_export_undoes_one_that_was_killed(tmp_path):
    work = tmp_path / ".atrium-export" / "work"
    work.mkdir(parents=True)
    (work / "a.old").write_text("old")
    (tmp_path / "a").write_text("new")
    with staging.replacing(tmp_path):
        pass
    assert contents(tmp_path) == {Path("a"): b"old"}


def test_the_researchers_own_files_and_codebook_entries_stay(study, tmp_path):
    out = tmp_path / "out"
    export(study, out)
    (out / "data" / "notes.csv").write_text("mine")
    codebook = json.loads((out / layout.CODEBOOK).read_bytes())
    (out / layout.CODEBOOK).write_text(json.dumps({**codebook, "license": "CC0"}))
    export(study, out)
    assert (out / "data" / "notes.csv").read_text() == "mine"
    assert json.loads((out / layout.CODEBOOK).read_bytes())["license"] == "CC0"


def test_another_data_sets_codebook_is_never_overwritten(study, tmp_path):
    (tmp_path / layout.CODEBOOK).write_text('{"name": "Other"}')
    with pytest.raises(StudyError, match="another data set"):
        export(study, tmp_path)
    assert not (tmp_path / "data").exists()


def test_a_later_export_finishes_a_visit_that_was_in_progress(study, add_visit, tmp_path):
    visit = add_visit(study, status=VisitStatus.IN_PROGRESS)
    export(study, tmp_path / "early")
    with study.open_store() as store:
        store.update_visit(visit.id, status=VisitStatus.COMPLETED, repeat=True)
    export(study, tmp_path / "late")
    for folder in ("early", "late", "early"):
        import_all(tmp_path / folder, tmp_path / "copy", ["ratings"])
    with read_frames(Study.open(tmp_path / "copy")) as frames:
        ended = frames.participants.loc[0, ["status", "left_out"]]
    assert ended.tolist() == ["completed", "repeat_visit"]


def test_an_abandoned_visit_stays_marked_in_a_table_that_was_moved(study, add_visit, tmp_path):
    add_visit(study, status=VisitStatus.ABANDONED)
    export(study, tmp_path / "out")
    shutil.copy(tmp_path / "out" / layout.table_file("ratings"), tmp_path / "t.csv")
    import_table("ratings", tmp_path / "t.csv", tmp_path / "copy")
    with read_frames(Study.open(tmp_path / "copy")) as frames:
        assert frames.participants["status"].tolist() == ["abandoned"]


def test_nameless_items_are_nameless_again_in_an_export(study, tmp_path):
    (tmp_path / "t.csv").write_text("left_x,right_x,outcome\n1,2,left\n3,4,right\n")
    import_table("comparisons", tmp_path / "t.csv", study.folder)
    export(study, tmp_path / "out")
    rows = read_comparisons(tmp_path / "out" / layout.table_file("comparisons"))
    assert rows.filter(["left", "right", "left_x"]).values.tolist() == [[1], [3]]


def test_a_workbook_of_the_researchers_own_is_never_replaced(study, tmp_path):
    released = shutil.copytree(Path(__file__).parents[3] / "formats/export_1", tmp_path / "old")
    for folder in (released, tmp_path):
        (folder / "tables.xlsx").write_text("mine")
        with pytest.raises(StudyError, match="not from an export"):
            export(study, folder)
        assert (folder / "tables.xlsx").read_text() == "mine"


def test_a_study_made_from_a_publication_is_not_merged_with_its_source(study, add_visit, tmp_path):
    add_visit(study)
    export(study, tmp_path / "public", publication=True)
    import_all(tmp_path / "public", tmp_path / "theirs")
    add_visit(theirs := Study.open(tmp_path / "theirs"), values=(1, 2))
    for one, other in ((study, theirs), (theirs, study)):
        with pytest.raises(StudyError, match="would count twice"):
            merge(one, [other])
    export(theirs, tmp_path / "back")
    assert import_all(tmp_path / "back", study.folder, ["ratings"]) == [2]
