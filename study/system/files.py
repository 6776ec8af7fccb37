"""File operations that are safe on every operating system.

Windows moves and removes no file that any program has open, nor a folder that holds one.
"""

import ctypes
import errno
import io
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# Long enough for a virus scanner, or another of Atrium's processes, to finish reading.
_PATIENCE_S = 2.0
_MOST_BYTES_IN_MEMORY = 16 * 2**20
_DEVICE_NAME = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]", re.IGNORECASE)
_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "afs"),
    *("ceph", "lustre", "gpfs", "beegfs"),
    *("fuse.sshfs", "fuse.gvfsd-fuse", "fuse.rclone", "fuse.glusterfs"),
}


def move(source: Path, target: Path) -> None:
    """Rename a file or folder in one step, replacing any file at `target`."""
    _when_closed(lambda: source.replace(target), target if target.is_file() else source)


def remove_file(path: Path) -> None:
    """Remove a file, if it is there."""
    _when_closed(lambda: path.unlink(missing_ok=True), path)


def remove_tree(folder: Path) -> None:
    """Remove a folder and all that it holds, if it is there."""
    with suppress(FileNotFoundError):
        _when_closed(lambda: shutil.rmtree(folder), folder)


def _when_closed(change: Callable[[], object], blamed: Path) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                cause = "is open in another program, or is read-only. Close it, and try again"
                raise PermissionError(errno.EACCES, cause, str(blamed)) from error
        time.sleep(0.05)


def for_slow_reading(path: Path) -> str | io.BytesIO:
    """What a player should open, so that the file can be moved or erased while it plays.

    On Windows that is a copy in memory, unless the file is large.
    """
    if sys.platform == "win32":
        with suppress(OSError):  # The player says what is wrong with it.
            if path.stat().st_size <= _MOST_BYTES_IN_MEMORY:
                return io.BytesIO(path.read_bytes())
    return str(path.absolute())


def flush_to_disk(descriptor: int) -> None:
    """Make what was written outlast a power cut. macOS's `fsync` leaves it in a cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # Not every file system can.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_file(path: Path) -> None:
    with path.open("r+b") as file:  # Windows flushes no file that is open only for reading.
        flush_to_disk(file.fileno())


def flush_folder(folder: Path) -> None:
    """Make a new name in the folder outlast a power cut. Windows has no call for it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush_to_disk(descriptor)
        finally:
            os.close(descriptor)


def is_writable(folder: Path) -> bool:
    """Whether this user may add a file. On Windows, `os.access` says so of every folder."""
    if sys.platform != "win32":
        return os.access(folder, os.W_OK)
    add_file, share_all, open_existing, as_folder = 0x2, 0x7, 3, 0x02000000
    access_denied, write_protected = 5, 19
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateFileW.restype = ctypes.c_ssize_t
    # Asking for the right checks the folder's access list, and changes nothing.
    handle = kernel.CreateFileW(
        str(folder), add_file, share_all, None, open_existing, as_folder, None
    )
    if handle == -1:
        return ctypes.get_last_error() not in (access_denied, write_protected)
    kernel.CloseHandle(ctypes.c_ssize_t(handle))
    return True


def is_on_network(folder: Path) -> bool:
    """Whether another computer serves the folder. One that a cloud service syncs is local."""
    real = folder.resolve()  # On Windows, this turns a mapped drive into its \\server\share.
    if sys.platform == "win32":
        return real.drive.startswith("\\\\") and not real.drive.endswith((":", "}"))
    import psutil

    kinds = {disk.mountpoint: disk.fstype for disk in psutil.disk_partitions(all=True)}
    kind = next((kinds[place] for place in map(str, (real, *real.parents)) if place in kinds), "")
    return kind in _NETWORK_FILE_SYSTEMS


def is_device_name(name: str) -> bool:
    """Whether Windows keeps this name, such as `aux`, for a device."""
    return bool(_DEVICE_NAME.fullmatch(name))


def with_wildcards_expanded(paths: list[Path]) -> list[Path]:
    """Command-line paths as a Unix shell would pass them. No name on Windows has a * or a ?."""
    if sys.platform != "win32":
        return paths
    expanded = []
    for path in paths:
        is_pattern = "*" in path.name or "?" in path.name
        found = sorted(path.parent.glob(path.name.replace("[", "[[]"))) if is_pattern else []
        expanded += found or [path]
    return expanded
