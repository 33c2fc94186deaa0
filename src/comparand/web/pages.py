"""What the web app's page calls. No formula and no path ever comes from a request."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

from comparand import data
from comparand.appraisal import FILES
from comparand.errors import ComparandError
from comparand.market.locations import locate
from comparand.messages import Wording, pages_worded, worded
from comparand.options import Reading
from comparand.reading import read_sales
from comparand.reading.tables import Sheet
from comparand.reporting import report
from comparand.results import Result, as_html, plain
from comparand.valuation.model import Model
from comparand.web.api import Explaining, Text, fields_of
from comparand.web.controls import as_control, as_elsewhere
from comparand.web.workspaces import Workspace, Workspaces
from comparand.writing import whole_file


class Corrections(BaseModel):
    model_config = ConfigDict(extra="forbid")

    price: Text | None = None
    unit_price: Text | None = None
    area: Text | None = None
    date: Text | None = None
    latitude: Text | None = None
    longitude: Text | None = None
    id: Text | None = None
    address: Text | None = None
    description: Text | None = None
    ignore: list[Text] = Field([], max_length=2000)
    keep: list[Text] = Field([], max_length=2000)
    columns: Text | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    crs: str | None = Field(None, pattern=r"^(EPSG|epsg):\d{4,6}$")


class Search(BaseModel):
    levels: list[Text] = Field([], max_length=2)
    budget: Text | None = None
    want: list[Text] = Field([], max_length=20)


def wording_of(request: Request) -> Wording:
    """How a route of the page names options."""
    is_of_homes = request.url.path.endswith(("/home", "/page", "/homes"))
    return as_elsewhere if is_of_homes else as_control


def _shown(result: Result, request: Request) -> dict[str, Any]:
    """`html` is escaped already; the figures are plotly's JSON."""
    return {
        "html": as_html(worded(result.summary(), wording_of(request))),
        "figures": [f.to_json() for f in result.figures().values()],
    }


def _read(workspace: Workspace) -> dict[str, Any] | None:
    """How the upload reads. If it does not, the error comes with the headers, to choose from."""
    workspace.forget_fit()
    try:
        workspace.sales = replace(
            read_sales(workspace.upload, **workspace.options), source=workspace.name
        )
    except ComparandError as error:
        workspace.sales = None
        try:
            headers = Sheet.open(
                workspace.upload, Reading(columns=workspace.options.get("columns", ()))
            ).headers
        except ComparandError:
            headers = []
        problem = worded(error.message, as_control)
        return {"error": problem, "headers": headers, "options": workspace.options}
    return _reading(workspace)


def _reading(workspace: Workspace) -> dict[str, Any] | None:
    if (sales := workspace.sales) is None:
        return None
    return {
        "lines": worded(sales.brief(), as_control),
        "headers": list(dict.fromkeys(column.header for column in sales.all_columns)),
        "roles": vars(sales.roles),
        "columns": plain(sales.columns()),
        "options": workspace.options,
    }


async def _receive(request: Request, path: Path) -> None:
    with whole_file(path) as scratch, scratch.open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)


def router(
    workspaces: Workspaces,
    model_for: Callable[[Request], Model],
    has_model: Callable[[Request], bool],
) -> APIRouter:
    routes = APIRouter(prefix="/app", include_in_schema=False)

    @routes.post("/sales")
    async def upload(
        request: Request, response: Response, name: Text = "your file", demo: bool = False
    ) -> Any:
        workspace = workspaces.find_or_open(request, response)
        if demo:
            with whole_file(workspace.upload) as scratch:
                scratch.write_bytes(data.ames().read_bytes())
        else:
            await _receive(request, workspace.upload)
        workspace.name, workspace.options = name[:120], {}
        return await run_in_threadpool(_read, workspace)

    @routes.post("/corrections")
    def correct(body: Corrections, request: Request) -> Any:
        workspace = workspaces.require(request)
        workspace.options = body.model_dump(exclude_defaults=True)
        return _read(workspace)

    @routes.post("/fit")
    def fit(request: Request) -> Any:
        workspace = workspaces.require(request)
        if workspace.sales is None:
            raise HTTPException(409, "The file cannot be read yet. Correct its columns first.")
        workspaces.start_fit(workspace)
        return workspace.status

    @routes.get("/status")
    async def status(request: Request) -> Any:
        workspace = workspaces.find(request)
        return workspace.status if workspace else {"state": "idle"}

    @routes.get("/state")
    def state(request: Request) -> Any:
        workspace = workspaces.find(request)
        fields = fields_of(model_for(request)) if has_model(request) else None
        return {"reading": workspace and _reading(workspace), "fields": fields}

    @routes.get("/files/{name}")
    def download(name: str, request: Request) -> FileResponse:
        workspace = workspaces.require(request)
        if name not in FILES or workspace.model is None:
            raise HTTPException(404, "There is no such file. Fit a model first.")
        return FileResponse(
            workspace.results / name, filename=None if name.endswith(".html") else name
        )

    @routes.post("/home")
    def home(body: Explaining, request: Request) -> Any:
        return _shown(model_for(request).explain(body.records(), **body.terms()), request)

    @routes.post("/page")
    def page(body: Explaining, request: Request) -> HTMLResponse:
        grid = model_for(request).explain(body.records(), **body.terms())
        with pages_worded(wording_of(request)):
            return HTMLResponse(report(grid).html())

    @routes.post("/homes")
    async def homes(request: Request, response: Response) -> Any:
        model, folder = model_for(request), workspaces.find_or_open(request, response).folder
        await _receive(request, folder / "your homes")

        def valued() -> Any:
            values = model.value(folder / "your homes")
            values.save(folder / "homes.csv")
            return _shown(values, request)

        return await run_in_threadpool(valued)

    @routes.get("/homes.csv")
    def valued_homes(request: Request) -> FileResponse:
        if not (path := workspaces.require(request).folder / "homes.csv").exists():
            raise HTTPException(404, "Upload a homes file first.")
        return FileResponse(path, filename="values.csv")

    @routes.post("/places")
    def places(body: Search, request: Request) -> Any:
        workspace, levels = workspaces.require(request), tuple(body.levels)
        if workspace.sales is None:
            raise HTTPException(409, "The file cannot be read yet. Correct its columns first.")
        known = workspace.stocks.get(levels, workspace.sales)
        found = locate(
            known, levels=levels, budget=body.budget, want=body.want, resamples=0, top=12
        )
        workspace.stocks = {levels: found.stock}
        return _shown(found, request)

    return routes
