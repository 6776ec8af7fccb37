"""The parts of an install, and which of them a command needs."""

# `kiosk` is every dependency but PyTorch, and `torch` is that. The rest are the project's extras.
PARTS = {
    "kiosk": ("Qt and the scientific stack", 800),
    "torch": ("PyTorch", 900),
    "rl": ("stable-baselines3", 3),
    "lerobot": ("pyarrow", 190),
    "sim": ("the robot simulator", 1200),
    "test": ("the test tools", 400),
}
"""What each part holds, and about how many MB it takes on Linux."""

EXTRAS = frozenset(PARTS) - {"kiosk", "torch"}
WITHOUT_TORCH = frozenset(
    {"kiosk", "autostart", "pin", "outline", "new", "check", "simulate", "results", "plan"}
    | {"backup", "restore", "delete", "merge", "imports", "export", "suggest", "--help"}
)
"""The commands for which the part `kiosk` is enough."""

_WHOLE_APP = frozenset({"kiosk", "torch"})


class LauncherError(Exception):
    """Why the launcher cannot go on, in words for the user."""


def parts_for(arguments: list[str]) -> frozenset[str]:
    """The parts that a command line needs."""
    command, *rest = arguments or ["open"]
    if command == "install":
        return _named(rest)
    if command == "test":
        return _named(["test"])
    if command == "train":
        return _named(["rl"])
    return _named(["kiosk"] if command in WITHOUT_TORCH else [])


def explain_missing(error: BaseException) -> str | None:
    """What to tell the user, if `error` comes of an install that has no PyTorch."""
    if isinstance(error, ModuleNotFoundError) and error.name == "torch":
        return (
            "This needs PyTorch, which is not installed. `./run install` adds it (`run.cmd "
            "install` on Windows), except on Intel Macs and Windows on Arm, which it has no "
            "build for."
        )
    return None


def _named(names: list[str]) -> frozenset[str]:
    for name in names:
        if name not in PARTS:
            raise LauncherError(
                f"`install` takes any of {', '.join(PARTS)}, or nothing for the app, "
                f"and not {name!r}."
            )
    if set(names) == {"kiosk"}:
        return frozenset(names)
    return _WHOLE_APP.union(names, ["rl", "sim"] if "test" in names else [])
