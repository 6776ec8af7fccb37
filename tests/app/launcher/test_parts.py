import subprocess
import sys

import pytest

from app.launcher.parts import parts_for

_WITHOUT_TORCH = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError("No module named 'torch'", name=name)
sys.meta_path.insert(0, Absent())
"""


def without_torch(code, folder):
    command = [sys.executable, "-P", "-c", _WITHOUT_TORCH + code]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("", "kiosk torch"),
        ("my-study", "kiosk torch"),
        ("kiosk my-study", "kiosk"),
        ("train --help", "kiosk torch rl"),
        ("test -k kiosk", "kiosk torch rl sim test"),
        ("install kiosk", "kiosk"),
        ("install lerobot", "kiosk torch lerobot"),
    ],
)
def test_a_command_line_gets_the_parts_that_it_needs(line, parts):
    assert parts_for(line.split()) == set(parts.split())


def test_a_kiosks_install_keeps_a_study_and_chooses_active_pairs(tmp_path):
    lines = [
        "new s --preset mobt",
        "simulate s --participants 4",
        "check s",
        "backup s",
        "export s tables",
    ]
    assert all(parts_for(line.split()) == {"kiosk"} for line in lines)
    code = f"""
from app.cli.main import root
for line in {lines}:
    root(line.split(), standalone_mode=False)
from app.analysis.reward.suggestions import Suggester
from study.folder import Study
with Study.open("s").open_store() as store:
    Suggester(Study.open("s")).refill(store)
    assert store.suggestions()
"""
    result = without_torch(code, tmp_path)
    assert result.returncode == 0, result.stderr


def test_a_command_that_needs_torch_says_how_to_add_it(tmp_path):
    code = """
from app.cli.main import main, root
root.command("network")(lambda: __import__("modeling.agents.network"))
sys.argv[1:] = ["network"]
main()
"""
    assert without_torch(code, tmp_path).stderr.startswith("Error: This needs PyTorch")
