"""Putting the app together, and running it."""

import copy
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from comparand.errors import ComparandError
from comparand.messages import option, worded

try:
    import uvicorn
    from fastapi import FastAPI, HTTPException, Request, Response
    from fastapi.exceptions import RequestValidationError
    from fastapi.responses import FileResponse, JSONResponse
except ImportError:
    raise ComparandError(
        "The web app needs the web extra. In the checkout: pip install '.[web]'."
    ) from None

from comparand.reporting.page import TEMPLATES
from comparand.valuation.loading import load
from comparand.valuation.model import Model
from comparand.web import api, pages
from comparand.web.guard import LOOPBACK, Guard
from comparand.web.workspaces import Workspaces
from comparand.writing import PathLike

STATIC = Path(__file__).parent / "static"
ASSETS = {"app.js": STATIC, "app.css": STATIC, "style.css": TEMPLATES}
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data: blob:; frame-ancestors 'none'"
SHORTEST_TOKEN = 16


def create_app(model: Model | None = None, token: str | None = None) -> FastAPI:
    """`model` serves every caller who has not fitted their own."""
    workspaces = Workspaces()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            workspaces.close()

    def find_model(request: Request) -> Model | None:
        workspace = workspaces.find(request)
        return (workspace and workspace.model) or model

    def model_for(request: Request) -> Model:
        if (found := find_model(request)) is None:
            raise HTTPException(
                409, "There is no model. Fit one, or start the server with a saved one."
            )
        return found

    def has_model(request: Request) -> bool:
        return find_model(request) is not None

    # FastAPI's own documentation pages load from a CDN, so they are off.
    app = FastAPI(title="Comparand", version="1", lifespan=lifespan, openapi_url=None)
    app.include_router(api.router(model_for, has_model))
    app.include_router(pages.router(workspaces, model_for, has_model))
    app.add_middleware(Guard, token=token)

    @app.exception_handler(ComparandError)
    def refused(request: Request, error: ComparandError) -> Response:
        is_api = request.url.path.startswith("/api/")
        wording = api.as_request_field if is_api else pages.wording_of(request)
        return JSONResponse({"detail": worded(error.message, wording)}, 400)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        def safe(text: Any) -> Any:
            return text.encode(errors="replace").decode() if isinstance(text, str) else text

        faults = [
            {"loc": list(map(safe, e["loc"])), "msg": safe(e["msg"]), "type": e["type"]}
            for e in error.errors()[:10]
        ]
        return JSONResponse({"detail": faults}, 422)

    @app.get("/openapi.json", include_in_schema=False)
    def schema(request: Request) -> Any:
        found = copy.deepcopy(app.openapi())
        if own := find_model(request):
            for name in ("Valuing", "Explaining"):
                found["components"]["schemas"][name]["properties"]["homes"]["items"] = (
                    api.home_schema(own)
                )
        return found

    @app.get("/", include_in_schema=False)
    def index() -> Response:
        return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": POLICY})

    @app.get("/static/{name}", include_in_schema=False)
    def asset(name: str) -> Response:
        if name == "plotly.js":
            from plotly.offline import get_plotlyjs

            return Response(get_plotlyjs(), media_type="text/javascript")
        if name not in ASSETS:
            raise HTTPException(404)
        return FileResponse(ASSETS[name] / name)

    return app


def serve(
    model: Model | PathLike | None = None,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: str | None = None,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Run until interrupted. `ready` is called with the address once the port is open."""
    if token is None and host not in LOOPBACK:
        raise ComparandError(
            f"Listening on {host} needs a token. "
            f"Give one with {option('token')}, or set COMPARAND_TOKEN for 'comparand serve'."
        )
    if token is not None and (len(token) < SHORTEST_TOKEN or not token.isascii() or " " in token):
        raise ComparandError(
            f"The token must be at least {SHORTEST_TOKEN} ASCII characters, with no space."
        )
    app = create_app(model if model is None or isinstance(model, Model) else load(model), token)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise ComparandError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with {option('port')}."
        ) from None
    # Otherwise a small response waits 40 ms for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if ready:
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
    with listener:
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
