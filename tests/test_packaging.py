import json
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from study.clips.clip import clip_folders
from study.folder import BUNDLED_CLIPS


def test_the_wheel_makes_a_sound_study_away_from_the_checkout(tmp_path):
    builder = WheelBuilder(str(Path(__file__).parents[1]))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    # -S leaves out the editable install's path file, so only the wheel can supply the packages.
    paths = [str(tmp_path / "site"), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    start = f"import sys; sys.path += {paths}; from app.cli.main import main; main()"
    for arguments in (["new", "s"], ["check", "s", "--json"]):
        command = [sys.executable, "-I", "-S", "-c", start, *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert len(json.loads(result.stdout)["clips"]) == len(clip_folders(BUNDLED_CLIPS)) > 0
