"""The ready designs that a new study starts from.

A preset is `NAME.toml`, which holds settings under a comment that describes it. A folder `NAME`
beside it holds any files that replace, or add to, the bundled questionnaire and wording.
"""

import shutil
from pathlib import Path

from assets import ASSETS
from study.design.design import SETTINGS_FILE
from study.design.questionnaire import BUNDLED_QUESTIONNAIRE
from study.design.settings import Settings, commented_toml
from study.design.tomlfiles import read_toml, validate, write_text
from study.design.wording import BUNDLED_WORDING
from study.errors import StudyError

PRESETS = ASSETS / "presets"
# A key of presets alone: the agents whose bundled clips a new study gets. Without it, all.
_AGENTS = "bundled_agents"


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def _preset_file(name: str) -> Path:
    if name not in preset_names():
        raise StudyError(f"No preset {name!r}. The presets are {', '.join(preset_names())}.")
    return PRESETS / f"{name}.toml"


def preset_settings(name: str) -> Settings:
    values = read_toml(path := _preset_file(name))
    values.pop(_AGENTS, None)
    return validate(Settings, values, path)


def write_preset(name: str, folder: Path) -> None:
    """Write the preset's settings, questionnaire and wording into a new study's folder."""
    write_text(folder / SETTINGS_FILE, commented_toml(preset_settings(name)))
    for source in (BUNDLED_QUESTIONNAIRE, BUNDLED_WORDING, *(PRESETS / name).glob("*.toml")):
        shutil.copyfile(source, folder / source.name)


def preset_has_clip(name: str, clip_folder: Path) -> bool:
    """Whether a new study of this preset gets this bundled clip."""
    agents = read_toml(_preset_file(name)).get(_AGENTS)
    return agents is None or read_toml(clip_folder / "clip.toml")["agent"] in agents
