"""Why a write failed, and what to do about it."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from comparand.errors import WriteError

_IN_USE = "it is open in another program. Close it there, and try again."
_NO_PERMISSION = "you have no permission to write there. Choose another folder."
_CAUSES = {
    errno.ENOSPC: "the disk is full. Free some space, or write to another disk.",
    errno.EDQUOT: "your disk quota is used up. Free some space, or write to another disk.",
    errno.EFBIG: "it is larger than a file may be here. Raise the limit, or write to another disk.",
    errno.EROFS: "the disk is read-only. Write to another disk.",
    errno.EACCES: _NO_PERMISSION,
    errno.EPERM: _NO_PERMISSION,
    errno.EBUSY: _IN_USE,
    errno.ETXTBSY: _IN_USE,
}
# Python gives these Windows codes an errno that hides their cause.
_WINDOWS_CODES = {19: errno.EROFS, 32: errno.EBUSY, 33: errno.EBUSY, 39: errno.ENOSPC}


@contextmanager
def failures_explained(target: object) -> Iterator[None]:
    """Turn the system's refusal of a write into a `WriteError`, whichever library met it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        if (refusal := _refusal(error)) is None:
            raise
        code = _WINDOWS_CODES.get(getattr(refusal, "winerror", 0), refusal.errno)
        cause = _CAUSES.get(code or 0, f"{refusal.strerror or refusal}.")
        raise WriteError(f"Cannot write {target}: {cause}") from None


def _refusal(error: Exception) -> OSError | None:
    # polars gives the system's code only in its text.
    if found := re.search(r"\(os error (\d+)\)$", str(error)):
        code = int(found[1])
        if sys.platform == "win32":
            return OSError(0, found.string, None, code)
        return OSError(code, os.strerror(code))
    # xlsxwriter wraps the system's error in its own.
    return next((cause for cause in (error, *error.args) if isinstance(cause, OSError)), None)
