"""The command line: parse a request, call the API, show the result."""

import gc
import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from comparand.cli import evidence, services, studies, valuing  # noqa: F401  (they register their commands)
from comparand.cli.shell import app, drop_output
from comparand.cli.stopping import Stop
from comparand.errors import ComparandError
from comparand.messages import as_flag, pages_worded, worded
from comparand.text import printable

BAD_INPUT, INTERRUPTED = 2, 130


def run(arguments: Sequence[str]) -> int:
    try:
        with pages_worded(as_flag):
            app(arguments, exit_on_error=False, print_error=False)
    except (ComparandError, CycloptsError) as error:
        text = worded(error.message, as_flag) if isinstance(error, ComparandError) else str(error)
        print(f"comparand: {printable(text)}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        # The reader has left, as `head` does.
        drop_output()
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def main() -> None:
    # The work is spread by our own threads; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and little garbage, so frequent collection only costs time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.exit(Stop().guarding(lambda: run(sys.argv[1:])))
