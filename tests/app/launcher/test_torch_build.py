import platform
import sys
import sysconfig
from pathlib import Path

import pytest

from app.launcher import installing, torch_build
from app.launcher.checkout import Checkout
from app.launcher.parts import LauncherError, parts_for
from app.launcher.torch_build import CPU_INDEX, prefer_cpu_build


class Pip:
    """Stands in for `Venv`. Only `source` has the CPU build: "own", or an index's address."""

    checkout = Checkout(Path(__file__).parents[3])

    def __init__(self, source=None, settings="", present=None):
        self.source, self.settings, self.present, self.tried = source, settings, present, []

    def ask(self, *arguments):
        return self.settings if "config" in arguments else self.present

    def try_to_install(self, *arguments):
        assert any(argument.endswith("+cpu") for argument in arguments)
        self.tried.append(CPU_INDEX if CPU_INDEX in arguments else "own")
        return self.tried[-1] == self.source


@pytest.fixture(autouse=True)
def card(tmp_path, monkeypatch):
    """The maker's id of the only card in a Linux computer."""
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(torch_build, "_PCI_DEVICES", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("ATRIUM_TORCH", raising=False)
    (tmp_path / "0").mkdir()
    (tmp_path / "0" / "vendor").write_text("0x8086\n")
    return tmp_path / "0" / "vendor"


@pytest.mark.parametrize(
    ("pip", "tried", "takes_cuda"),
    [
        (Pip("own"), ["own"], False),
        (Pip(CPU_INDEX), ["own", CPU_INDEX], False),
        (Pip(CPU_INDEX, "global.extra-index-url='x'"), ["own", CPU_INDEX], False),
        (Pip(CPU_INDEX, "global.index-url='x'"), ["own"], True),
        (Pip(CPU_INDEX, "global.cert='x'\n:env:.no-index='1'"), ["own"], True),
        (Pip(), ["own", CPU_INDEX], True),
    ],
)
def test_the_users_own_sources_come_first_and_cuda_last(pip, tried, takes_cuda, capsys):
    prefer_cpu_build(pip)
    assert (pip.tried, "several GB of CUDA" in capsys.readouterr().err) == (tried, takes_cuda)


def test_an_nvidia_card_gets_the_usual_build_unless_the_cpu_one_is_demanded(card, monkeypatch):
    card.write_text("0x10de\n")
    prefer_cpu_build(pip := Pip())
    assert pip.tried == []
    monkeypatch.setenv("ATRIUM_TORCH", "cpu")
    with pytest.raises(LauncherError, match="could not be had"):
        prefer_cpu_build(pip)


def test_a_build_that_the_user_installed_is_kept():
    pins = dict(line.split("==") for line in Pip.checkout.constraints.read_text().splitlines()[1:])
    prefer_cpu_build(pip := Pip("own", present=f"{pins['torch']}+rocm7"))
    assert pip.tried == []


@pytest.mark.parametrize(
    ("system", "machine", "tag", "lacking"),
    [
        ("darwin", "x86_64", "macosx-11-universal2", "Intel Macs"),
        ("win32", "ARM64", "win-arm64", "Windows on Arm"),
        ("darwin", "arm64", "macosx-11-universal2", None),
        ("win32", "ARM64", "win-amd64", None),  # An emulated Python takes Intel's wheels.
    ],
)
def test_with_no_wheel_the_app_is_installed_without_torch_and_training_is_refused(
    system, machine, tag, lacking, monkeypatch, capsys
):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(sysconfig, "get_platform", lambda: tag)
    parts = installing.available_parts(parts_for([]))
    assert parts == ({"kiosk"} if lacking else {"kiosk", "torch"})
    if lacking:
        assert lacking in capsys.readouterr().err
        with pytest.raises(LauncherError, match=lacking):
            installing.available_parts(parts_for(["train"]))
