"""A study is a folder: its settings, its clips and one file of answers."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from assets import ASSETS
from study.clips.clip import Clip, clip_folders, read_clip, read_clips
from study.design.design import QUESTIONNAIRE_FILE, SETTINGS_FILE, WORDING_FILE, Design, read_design
from study.design.presets import preset_has_clip, preset_settings, write_preset
from study.design.questionnaire import Questionnaire, read_questionnaire
from study.design.settings import Settings
from study.design.tomlfiles import read_toml, update_toml, validate
from study.drafts import draft_folder
from study.errors import StudyError
from study.records import random_id
from study.store import DamageError, Store
from study.store.database import require_local_disk
from study.store.relabellings import relabelled
from study.store.store import LINEAGE
from study.system.files import move

BUNDLED_CLIPS = ASSETS / "clips"
T = TypeVar("T")


@dataclass(frozen=True)
class Study:
    """A study's folder. It holds nothing open: each method reads the folder as it now is."""

    folder: Path

    @classmethod
    def open(cls, folder: str | Path) -> "Study":
        study = cls(Path(folder))
        if not study.settings_file.is_file():
            raise StudyError(
                f"{folder}: not a study, since it has no study.toml. `atrium new` makes one."
            )
        require_local_disk(study.folder.absolute())
        return study

    @classmethod
    def create(cls, folder: str | Path, preset: str = "default") -> "Study":
        """Make a study that runs as it is, in a new or empty folder."""
        with cls._drafted(Path(folder), preset):
            return cls(Path(folder))

    @classmethod
    @contextmanager
    def open_or_create(cls, folder: str | Path, preset: str = "default") -> Iterator["Study"]:
        """For imports: a new study appears at `folder` only if the block succeeds."""
        if cls(Path(folder)).settings_file.exists():
            yield cls.open(folder)
        else:
            with cls._drafted(Path(folder), preset) as draft:
                yield draft

    @classmethod
    @contextmanager
    def _drafted(cls, folder: Path, preset: str) -> Iterator["Study"]:
        preset_settings(preset)  # An unknown one is refused before anything is made.
        if folder.exists() and (
            not folder.is_dir() or not all(map(_is_file_manager_file, folder.iterdir()))
        ):
            raise StudyError(f"{folder}: already exists. A new study needs a new or empty folder.")
        require_local_disk(folder.absolute())
        with draft_folder(folder.absolute().parent) as scratch:
            draft = cls(scratch)
            write_preset(preset, draft.folder)
            draft.clips_folder.mkdir()
            for source in clip_folders(BUNDLED_CLIPS):
                if preset_has_clip(preset, source):
                    copy_clip_folder(source, draft.clips_folder / source.name)
            with Store.create(draft.store_file) as store:
                store.set_note(LINEAGE, random_id())
            yield draft
            if not folder.exists():
                move(scratch, folder)
                return
            # The settings go last, since they are what makes the folder a study.
            for path in sorted(draft.folder.iterdir(), key=draft.settings_file.__eq__):
                shutil.move(path, folder / path.name)

    @property
    def settings_file(self) -> Path:
        return self.folder / SETTINGS_FILE

    @property
    def questionnaire_file(self) -> Path:
        return self.folder / QUESTIONNAIRE_FILE

    @property
    def wording_file(self) -> Path:
        return self.folder / WORDING_FILE

    @property
    def clips_folder(self) -> Path:
        return self.folder / "clips"

    @property
    def removed_clips_folder(self) -> Path:
        return self.folder / "removed_clips"

    @property
    def store_file(self) -> Path:
        return self.folder / "answers.sqlite"

    @property
    def backups_folder(self) -> Path:
        return self.folder / "backups"

    @property
    def derived_folder(self) -> Path:
        """For whatever is worked out from the answers. Deleting anybody removes all of it."""
        return self.folder / "derived"

    def owns(self, name: str) -> bool:
        """Whether Atrium keeps something of the study under this name in its folder."""
        name = name.lower()  # Most laptops' disks ignore letter case.
        folders = (
            self.clips_folder,
            self.removed_clips_folder,
            self.backups_folder,
            self.derived_folder,
        )
        return (
            name in (*(folder.name for folder in folders), "pin.json")
            or name.startswith((self.store_file.name, "."))
            or name.endswith(".toml")
        )

    def settings(self) -> Settings:
        return validate(Settings, read_toml(self.settings_file), self.settings_file)

    def change_settings(self, changes: Mapping[str, Any]) -> Settings:
        """Set dotted keys, such as `ratings.timeout_s`, and keep the file's comments."""
        return update_toml(self.settings_file, Settings, changes)

    def questionnaire(self) -> Questionnaire:
        return read_questionnaire(self.questionnaire_file)

    def design(self) -> Design:
        """The settings, questionnaire, wording and translations, checked against each other."""
        return read_design(self.folder)

    def clips(self) -> list[Clip]:
        """The clips in `clips/`, which the kiosk can show."""
        return self.relabelled(read_clips(self.clips_folder))

    def relabelled(self, clips: list[Clip]) -> list[Clip]:
        """Clips that were read from their folders, with the task and agent that they now have."""
        # Whatever reads the answers reports a store that is missing or damaged.
        with suppress(DamageError):
            if self.store_file.is_file():
                with self.read_store() as store:
                    return relabelled(store, clips)
        return clips

    def all_clips(self) -> dict[str, Clip]:
        """By id, every stored clip and every sound one in `clips/`; only the latter have video."""
        with self.read_store() as store:
            clips = {clip.id: clip for clip in store.clips()}
        for folder in clip_folders(self.clips_folder):
            try:
                clip = read_clip(folder)
            except StudyError:
                continue  # `check` reports it; the answers about it are whole without it.
            stored = clips.get(clip.id, clip)  # It has any new labels.
            clips[clip.id] = replace(clip, task=stored.task, agent=stored.agent)
        return clips

    def open_store(self) -> Store:
        """The store, to write to. One of an older format is backed up and migrated first."""
        with self.read_store() as store:
            outdated = store.outdated
        if outdated:
            from study.store.backups import upgrade  # It builds on this module.

            upgrade(self)
        return Store(self.store_file)

    def read_store(self) -> Store:
        """The store, only to read. An older format reads as the new one, and stays as it is."""
        return Store(self._existing_store_file(), read_only=True)

    def _existing_store_file(self) -> Path:
        if not self.store_file.is_file():
            raise StudyError(
                f"{self.store_file}: missing. `atrium restore` brings back the latest backup."
            )
        return self.store_file

    def backup_files(self) -> list[Path]:
        """Every copy of the answers in `backups/`, sound or not, even if only its log is left."""
        parts = self.backups_folder.glob("*.sqlite*")
        names = {re.sub(r"-(wal|shm|journal)$", "", part.name) for part in parts}
        return sorted(self.backups_folder / name for name in names if name.endswith(".sqlite"))

    def ask_every_copy(self, question: Callable[[Store], Iterable[T]]) -> set[T]:
        """All that the question finds, in the store or in any backup that can be read."""
        found: set[T] = set()
        for path in filter(Path.is_file, (self.store_file, *self.backup_files())):
            with suppress(DamageError), Store(path, read_only=True) as store:
                found.update(question(store))
        return found


def _is_file_manager_file(path: Path) -> bool:
    """Whether a file manager put the file there, unseen."""
    return path.name.lower() in (".ds_store", "thumbs.db", "desktop.ini", ".directory")


def default_study() -> Study:
    """The ready study in the user's data folder, made on first use."""
    from platformdirs import user_data_path

    folder = user_data_path("atrium", appauthor=False) / "first-study"
    with Study.open_or_create(folder):
        return Study(folder)


def copy_clip_folder(source: Path, target: Path) -> None:
    """Copy the content alone: an installed package's files may be read-only."""
    target.mkdir()
    for path in source.iterdir():
        if path.is_file():
            shutil.copyfile(path, target / path.name)
