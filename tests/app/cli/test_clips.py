import json

from typer.testing import CliRunner

from app.cli.main import root
from tests.inputs.videos import record, table


def clips(*arguments):
    return CliRunner().invoke(root, ["clips", *map(str, arguments)], catch_exceptions=False)


def test_a_video_is_added_relabelled_and_listed(study, tmp_path):
    video, steps = record(tmp_path / "a.mp4", 30, beep_s=0), table(tmp_path, "r\n" + "1\n" * 30)
    added = clips("add", study.folder, video, "--sound", "--table", steps, "--column", "reward=r")
    assert "'r': the reward" in added.stderr
    assert "only in trials that show a clip whole" in added.stderr
    clips("relabel", study.folder, "a", "--task", "pouring")
    clips("remove", study.folder, "nut*", "coffee*")
    (listed,) = json.loads(clips("list", study.folder, "--json").stdout)["clips"]
    assert (listed["task"], listed["seconds"], listed["sound"]) == ("pouring", 1, True)
