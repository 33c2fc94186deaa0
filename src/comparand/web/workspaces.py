"""Each browser's own files, model and running fit."""

import json
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request, Response

from comparand.market.stock import Stock
from comparand.sales import Sales
from comparand.valuation.loading import load
from comparand.valuation.model import Model
from comparand.writing import failures_explained

COOKIE = "comparand_workspace"
MOST_WORKSPACES = 16
MOST_FITS = 2
IDLE_SECONDS = 3600
"""A workspace unused for this long may make way for a new one."""


@dataclass
class Workspace:
    folder: Path
    name: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    sales: Sales | None = None
    model: Model | None = None
    stocks: dict[tuple[str, ...], Stock] = field(default_factory=dict)
    status: dict[str, Any] = field(default_factory=lambda: {"state": "idle"})
    process: subprocess.Popen[str] | None = None
    used: float = field(default_factory=time.monotonic)

    @property
    def upload(self) -> Path:
        return self.folder / "your file"

    @property
    def results(self) -> Path:
        return self.folder / "results"

    def forget_fit(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.kill()
            process.wait()
        self.model, self.stocks, self.status = None, {}, {"state": "idle"}

    def start_fit(self) -> None:
        """In a process of its own, so that it never holds up a valuation."""
        self.forget_fit()
        job = {
            "path": str(self.upload),
            "name": self.name,
            "out": str(self.results),
            "options": self.options,
        }
        command = [sys.executable, "-P", "-m", "comparand.web.job", json.dumps(job)]
        self.status = {"state": "running", "step": "Starting", "done": 0}
        # In a group of its own, so that Ctrl-C reaches only the server, which then ends it.
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=self._follow, args=(self.process,), daemon=True).start()

    def _follow(self, process: subprocess.Popen[str]) -> None:
        last: dict[str, Any] = {
            "state": "failed",
            "error": "The fit stopped. The server's log says why.",
        }
        with process:
            for line in process.stdout or ():
                status = json.loads(line)
                if status["state"] != "running":
                    last = status
                elif self.process is process:
                    self.status = status
        model = load(self.results / "model.comparand") if last["state"] == "done" else None
        if self.process is process:
            self.model, self.status, self.process = model, last, None


class Workspaces:
    def __init__(self) -> None:
        self._open: dict[str, Workspace] = {}
        self._lock = threading.Lock()

    def find(self, request: Request) -> Workspace | None:
        if workspace := self._open.get(request.cookies.get(COOKIE, "")):
            workspace.used = time.monotonic()
        return workspace

    def require(self, request: Request) -> Workspace:
        if (workspace := self.find(request)) is None:
            raise HTTPException(409, "Upload a sales file first.")
        return workspace

    def find_or_open(self, request: Request, response: Response) -> Workspace:
        if workspace := self.find(request):
            return workspace
        with self._lock:
            if len(self._open) >= MOST_WORKSPACES:
                oldest = min(self._open, key=lambda key: self._open[key].used)
                if time.monotonic() - self._open[oldest].used < IDLE_SECONDS:
                    raise HTTPException(
                        429, f"{MOST_WORKSPACES} browsers are using this server. Try later."
                    )
                self._close(oldest)
            key = secrets.token_urlsafe(32)
            with failures_explained("to the server's temporary folder"):
                workspace = self._open[key] = Workspace(Path(tempfile.mkdtemp(prefix="comparand-")))
        response.set_cookie(COOKIE, key, httponly=True, samesite="strict")
        return workspace

    def start_fit(self, workspace: Workspace) -> None:
        with self._lock:
            if (
                sum(w.process is not None for w in self._open.values() if w is not workspace)
                >= MOST_FITS
            ):
                raise HTTPException(429, "Other fits are running. Try again when they finish.")
            workspace.start_fit()

    def _close(self, key: str) -> None:
        workspace = self._open.pop(key)
        workspace.forget_fit()
        shutil.rmtree(workspace.folder, ignore_errors=True)

    def close(self) -> None:
        for key in list(self._open):
            self._close(key)
