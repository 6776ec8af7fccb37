"""A clone with the real launchers and a tiny project, whose wheels lie in a folder."""

import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
_PROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "atrium-study"
version = "1"
dependencies = ["stack", "torch>=2"]
optional-dependencies = { rl = ["baselines"] }
"""
_BACKEND = """
import os, shutil
def build_editable(folder, *_, **__):
    return os.path.basename(shutil.copy("atrium_study-1-py3-none-any.whl", folder))
"""
_APP = """
import importlib.util, json, sys
print(json.dumps({"arguments": sys.argv[1:], "torch": bool(importlib.util.find_spec("torch"))}))
sys.exit(3 if "fail" in sys.argv else 0)
"""


def write_wheel(folder, name, version, files):
    about = f"{name}-{version}.dist-info"
    files = files | {
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr(f"{about}/RECORD", "".join(f"{p},,\n" for p in [*files, f"{about}/RECORD"]))


@dataclass
class Clone:
    root: Path
    wheels: Path

    def start(self, *arguments, **variables):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "ATRIUM_"))}
        pip = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self.wheels.as_uri(),
        }
        if sys.platform == "win32":  # cmd needs the quotes that a person would type.
            command = [sys.executable, "-I", "-S", self.root / "app" / "launcher"]
        else:
            command = [self.root / "run"]
        return subprocess.Popen(
            [*command, *arguments],
            env=inherited | pip | {"ATRIUM_PYTHON": sys.executable} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )

    def run(self, *arguments, **variables):
        process = self.start(*arguments, **variables)
        out, err = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def offer_stack(self, version):
        modules = ["av", "pandas", "pydantic", "scipy", "typer", "PySide6/QtCore"]
        write_wheel(self.wheels, "stack", version, {f"{m}.py": f"V = {version}" for m in modules})
        (self.root / ".ci" / "constraints.txt").write_text(f"torch==2.0\nstack=={version}\n")


@pytest.fixture
def clone(tmp_path):
    made = Clone(tmp_path / "Łucja's lab & 100%", tmp_path / "wheels")
    shutil.copytree(ROOT / "app" / "launcher", made.root / "app" / "launcher")
    shutil.copy(ROOT / "run", made.root)
    for folder in (made.root / ".ci", made.wheels):
        folder.mkdir()
    for name, text in {
        "pyproject.toml": _PROJECT,
        "backend.py": _BACKEND,
        "app/__init__.py": "",
        "app/__main__.py": _APP,
        # A test must not run apt.
        "app/launcher/libraries.py": "def provide_libraries(*_, **__): return True",
    }.items():
        (made.root / name).write_text(text)
    write_wheel(made.root, "atrium_study", "1", {"_atrium_study.pth": str(made.root)})
    for version in ("2.0", "2.0+cpu"):
        write_wheel(made.wheels, "torch", version, {"torch.py": ""})
    made.offer_stack(1)
    return made
