"""Importing small tables written in a test, and reading back who answered what."""

import shutil
from hashlib import sha256

from study.clips.clip import Clip
from study.folder import Study
from study.frames import read_frames
from study.records import Source, TrialStatus, Visit, VisitStatus, derived_id
from study.tables.importing.importing import import_table
from study.tables.importing.storing.overlap import Relation
from study.tables.reading.options import TableOptions
from study.trials.ratings import Rating


def bring(study, text, name="t.csv", kind="ratings", columns=None, **relation):
    """A text with no line break is ratings, such as "Ada 1 2, Bo -1"."""
    if "\n" not in text:
        people = (part.split() for part in text.split(","))
        text = "participant,value\n" + "".join(f"{p},{v}\n" for p, *vs in people for v in vs)
    file = study.folder.parent / name
    file.write_text(text, encoding="utf-8")
    options = TableOptions(columns or {})
    return import_table(kind, file, study.folder, options, relation=Relation(**relation))


def held(study):
    """Everyone's name and ratings, sorted, in the form that `bring` takes."""
    with read_frames(study) as frames:
        values = frames.ratings.groupby("participant")["value"].agg(list)
        people = frames.participants[["participant", "label"]].fillna("?").to_numpy()
    said = (" ".join(map(str, [name, *values.get(key, [])])) for key, name in people)
    return ", ".join(sorted(said))


def id_of(study, name):
    with study.read_store() as store:
        return next(visit.id for visit in store.visits() if visit.label == name)


def copy_of(study, name):
    return Study(shutil.copytree(study.folder, study.folder.parent / name))


def files_holding(study, *traces):
    files = (p for p in study.folder.rglob("*") if p.is_file() and "clips" not in p.parts)
    return [p.name for p in files if any(trace in p.read_bytes() for trace in traces)]


def bring_as_version_1(study, text):
    """Ratings as version 1 left them: with no record, and ids made of their content."""
    with study.open_store() as store:
        store.add_clip(Clip("unknown", "unknown", "unknown", 900, id="item"))
        for name, *values in (part.split() for part in text.split(",")):
            visit = derived_id("participant", name.casefold())
            about = {"source": Source.IMPORTED, "status": VisitStatus.COMPLETED}
            store.add(Visit(id=visit, label=name, **about))
            for place, value in enumerate(values):
                key = sha256(f"{value} {values[:place].count(value)}".encode()).hexdigest()[:22]
                where = {"position": place, "clip": "item", "window": 0, "start": 0, "stop": 30}
                said = {"status": TrialStatus.ANSWERED, "value": int(value)}
                store.add(Rating(id=f"{visit}-{key}", visit=visit, **where, **said))
