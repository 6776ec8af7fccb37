"""Which build of PyTorch a computer gets. On Linux, the usual one brings several GB of CUDA."""

import os
import platform
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from app.launcher.parts import LauncherError
from app.launcher.venv_commands import Venv

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
_PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA = "0x10de"


def system_without_torch() -> str | None:
    """The kind of computer that this is, if PyTorch has no wheel for it.

    What counts is the processor that this Python was built for, which may be emulated.
    """
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return "Intel Macs, or an Intel Python on Apple silicon"
    if sysconfig.get_platform() == "win-arm64":
        return "Windows on Arm"
    return None


def prefer_cpu_build(venv: Venv) -> None:
    """Install the CPU build if it is wanted and can be had. Otherwise pip's choice follows."""
    choice = os.environ.get("ATRIUM_TORCH", "")
    if choice not in ("", "cpu", "default"):
        raise LauncherError(f"ATRIUM_TORCH is `cpu` or `default`, and not {choice!r}.")
    (version,) = re.findall(r"^torch==(\S+)", venv.checkout.constraints.read_text("utf-8"), re.M)
    present = venv.ask("-c", "import importlib.metadata as m; print(m.version('torch'))") or ""
    if sys.platform != "linux" or present.partition("+")[0] == version:
        return
    if choice == "default" or (not choice and has_nvidia_card()):
        print("Taking pip's usual PyTorch, which brings several GB of CUDA.", file=sys.stderr)
        return
    print("Looking for the CPU build of PyTorch.", file=sys.stderr)
    cpu_build = ("--no-deps", f"torch=={version}+cpu")
    if venv.try_to_install(*cpu_build):
        return
    if _has_own_index(venv):
        cause = "is not in the index that pip is set to use"
    elif venv.try_to_install(*cpu_build, "--index-url", CPU_INDEX, "--timeout=15", "--retries=1"):
        return
    else:
        cause = f"could not be had from {CPU_INDEX}"
    if choice == "cpu":
        raise LauncherError(f"The CPU build of PyTorch {version} {cause}, and ATRIUM_TORCH is cpu.")
    print(
        f"The CPU build {cause}.\nTaking pip's usual PyTorch, which works too but brings several "
        "GB of CUDA. Ctrl+C stops, and undoes the install.",
        file=sys.stderr,
    )


def has_nvidia_card() -> bool:
    """Under WSL and in containers, only the driver's program shows one."""
    vendors = (file.read_text().strip() for file in _PCI_DEVICES.glob("*/vendor"))
    return bool(shutil.which("nvidia-smi")) or _NVIDIA in vendors


def _has_own_index(venv: Venv) -> bool:
    """Whoever has told pip where packages come from does not want them from elsewhere."""
    settings = venv.ask("-m", "pip", "config", "list") or ""
    return bool(re.search(r"^(global|install|:env:)\.(index-url|no-index)=", settings, re.M))
