"""Hidden folders in which files are written, and clearing those that a killed run left.

A run locks the file `owner` in its folder, and the system frees the lock however the run ends.
A shared disk may not show one machine's locks to another, so across machines age decides too.
"""

import re
import shutil
import socket
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

NAME = re.compile(r"\.[0-9a-f]{12}\.partial")
OWNER = "owner"
LONGEST_PAUSE = 24 * 3600
"""In seconds: a write that has not advanced for so long, and holds no lock, is over."""


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    clear_abandoned(parent)
    folder = parent / f".{uuid.uuid4().hex[:12]}.partial"
    try:
        folder.mkdir(parents=True)
        with (folder / OWNER).open("wb", buffering=0) as owner:
            # Signed only once locked, so a folder is judged by age if its disk has no locks.
            with suppress(OSError):
                _lock(owner)
                owner.write(_machine())
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned(parent: Path) -> None:
    for path in parent.glob(".*.partial"):
        # What is in use, or is another user's, refuses to be cleared.
        with suppress(OSError):
            if NAME.fullmatch(path.name):
                _clear(path)


def _clear(path: Path) -> None:
    owner = path / OWNER
    machine = owner.read_bytes() if owner.is_file() else None
    touched = max(each.stat().st_mtime for each in (path, *path.glob("*")))
    if machine != _machine() and time.time() - touched < LONGEST_PAUSE:
        return
    if machine:
        with owner.open("r+b") as file:
            _lock(file)
        owner.unlink()
    if path.is_dir():
        shutil.rmtree(path)
    else:
        # Earlier releases wrote to a bare file.
        path.unlink()


def _lock(file: BinaryIO) -> None:
    # Windows needs no lock: it refuses to delete a file that is open.
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _machine() -> bytes:
    return socket.gethostname().encode()
