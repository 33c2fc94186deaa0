"""One appraisal for the web app, as a process that prints its progress as lines of JSON."""

import json
import os
import sys
from dataclasses import replace
from typing import Any

from comparand import progress
from comparand.appraisal import appraise
from comparand.errors import ComparandError
from comparand.messages import pages_worded, worded
from comparand.reading import read_sales
from comparand.web.controls import as_control


def _say(**status: Any) -> None:
    sys.stdout.write(json.dumps(worded(status, as_control)) + "\n")
    sys.stdout.flush()


def run(path: str, name: str, out: str, options: dict[str, Any]) -> None:
    try:
        with (
            pages_worded(as_control),
            progress.listening(lambda step, done: _say(state="running", step=step, done=done)),
        ):
            result = appraise(replace(read_sales(path, **options), source=name), out=out)
    except ComparandError as error:
        _say(state="failed", error=error.message)
    else:
        _say(state="done", findings=result.findings())


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    run(**json.loads(sys.argv[1]))
