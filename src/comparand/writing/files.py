"""A file appears whole or not at all, and never over an input."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from comparand.errors import ComparandError, WriteError
from comparand.writing.failures import failures_explained
from comparand.writing.scratch import scratch_folder

PathLike = str | os.PathLike[str]


def check_target(
    path: PathLike, inputs: Iterable[PathLike], suffixes: tuple[str, ...] = ()
) -> Path:
    """Refuse an output path early, before the work that it would waste."""
    target = Path(path).expanduser()
    if suffixes and target.suffix.lower() not in suffixes:
        raise ComparandError(
            f"Cannot write {target}: its name must end in {' or '.join(suffixes)}."
        )
    with failures_explained(target):
        if target.exists():
            _check_replacing(target, inputs)
        if blocker := next((parent for parent in target.parents if parent.is_file()), None):
            raise ComparandError(f"Cannot write {target}: {blocker} is a file, not a folder.")
    return target


def _check_replacing(target: Path, inputs: Iterable[PathLike]) -> None:
    if target.is_dir():
        raise ComparandError(f"Cannot write {target}: it is a folder. Name a file.")
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise ComparandError(f"Writing {target} would overwrite an input. Choose another name.")
    if not target.is_file():
        raise ComparandError(f"Cannot write {target}: it is not an ordinary file.")
    if not target.stat().st_mode & 0o222:
        raise WriteError(f"Cannot write {target}: the file is read-only. Choose another name.")
    if sys.platform == "win32":
        # Replacing a file in use is only "access denied"; renaming it gives the true cause.
        target.rename(target)


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a scratch path, which takes the target's place only if the block succeeds."""
    target = check_target(path, inputs)
    with failures_explained(target), scratch_folder(target.parent) as folder:
        scratch = folder / "output"
        yield scratch
        # A network disk may tell that it is full only now.
        with scratch.open("ab") as file:
            os.fsync(file.fileno())
        # The target may have been opened while the file was being written.
        scratch.replace(check_target(target, ()))
