"""Ctrl-C and SIGTERM both stop a command quietly, once it has cleared up."""

import _thread
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

PATIENCE = 2.0
"""In seconds. A sooner repeat, as `timeout` sends, must not cut the clearing up short."""


class Stop:
    """Handles the signals for the whole process."""

    def __init__(self) -> None:
        self.number = 0
        self._raised: float | None = None

    def guarding(self, command: Callable[[], int]) -> int:
        """The command's exit status, or else the shell's for the signal."""
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._on_signal)
        sys.unraisablehook = self._on_unraisable
        try:
            status = command()
        except BaseException:
            # A library may have turned the interruption into an error of its own.
            if not self.number:
                raise
        finally:
            self._raised = self._raised or time.monotonic()
        return 128 + self.number if self.number else status

    def _on_signal(self, number: int, _: object) -> None:
        self.number = number
        # Dask would report each connection that the signal breaks.
        logging.disable()
        if self._raised is None:
            self._raised = time.monotonic()
            raise KeyboardInterrupt
        if time.monotonic() - self._raised > PATIENCE:
            if os.isatty(2):
                os.write(2, b"\x1b[?25h\n")  # The progress bar hid the cursor.
            os._exit(128 + number)

    def _on_unraisable(self, lost: "sys.UnraisableHookArgs") -> None:
        if not self.number:
            sys.__unraisablehook__(lost)
        elif lost.exc_type is KeyboardInterrupt:
            # Raised where Python drops it, as in one of the compiler's callbacks.
            self._raised = None
            threading.Timer(0.05, _thread.interrupt_main, [self.number]).start()
