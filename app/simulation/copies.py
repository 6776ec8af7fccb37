"""A copy of a study's design for a simulated crowd, since no study mixes it with real people."""

import shutil
from pathlib import Path

from study.clips.clip import clip_folders, read_clip
from study.errors import StudyError
from study.folder import Study, copy_clip_folder
from study.store.relabellings import add_relabelling


def copy_design(study: Study, folder: Path) -> Study:
    """A new study with the same settings, questions, wording and clips, and none of the answers."""
    if Study(folder).settings_file.exists():
        raise StudyError(f"{folder}: already exists. A new study needs a new or empty folder.")
    study.design()  # A mistake is named in the file that the researcher edits.
    clips = [read_clip(source) for source in clip_folders(study.clips_folder)]
    with Study.open_or_create(folder) as copy:
        for file in copy.folder.glob("*.toml"):
            file.unlink()
        for file in study.folder.glob("*.toml"):
            shutil.copyfile(file, copy.folder / file.name)
        shutil.rmtree(copy.clips_folder)
        copy.clips_folder.mkdir()
        for source in clip_folders(study.clips_folder):
            copy_clip_folder(source, copy.clips_folder / source.name)
        with copy.open_store() as store:
            for clip, now in zip(clips, study.relabelled(clips), strict=True):
                if (clip.task, clip.agent) != (now.task, now.agent):
                    add_relabelling(store, [clip], now.task, now.agent)
    return Study(folder)
