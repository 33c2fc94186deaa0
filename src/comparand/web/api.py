"""The HTTP API: value, explain and health."""

import datetime
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from comparand.errors import ComparandError
from comparand.messages import as_field, worded
from comparand.reading.formats.limits import MOST_COLUMNS
from comparand.results import plain
from comparand.valuation.model import Model
from comparand.web.controls import as_elsewhere

MOST_HOMES = 10_000
MOST_CELLS = 2_000_000
MOST_CHOICES = 60
Text = Annotated[str, StringConstraints(max_length=1000)]
Cell = Annotated[str, StringConstraints(max_length=20_000)]
Home = Annotated[
    dict[Text, Cell | bool | int | float | None], Field(min_length=1, max_length=MOST_COLUMNS)
]


class Valuing(BaseModel):
    model_config = ConfigDict(extra="forbid")

    homes: list[Home] = Field(min_length=1, max_length=MOST_HOMES)
    as_of: Text | None = Field(
        None, description="The date of the values. By default, the latest sale's."
    )
    as_of_column: Text | None = None
    level: float = Field(
        0.9, gt=0, lt=1, description="The share of prices that a range should hold."
    )
    own_sales: bool = Field(
        False, description="Move each value towards the price of the home's own sale."
    )
    held_out: bool = Field(
        False, description="Value each home without its own sales, as a test needs."
    )
    as_is: bool = Field(
        False, description="Use every cell as written, unchecked against the sales."
    )
    equity: float = Field(
        0, ge=0, le=1, description="The share of the bias against cheap homes to remove."
    )

    def records(self) -> list[Home]:
        if len({name for home in self.homes for name in home}) * len(self.homes) > MOST_CELLS:
            raise ComparandError(f"homes: more than {MOST_CELLS:,} cells. Send fewer at a time.")
        return self.homes

    def terms(self) -> dict[str, Any]:
        return self.model_dump(exclude={"homes"})


class Explaining(Valuing):
    row: int = Field(1, ge=1, le=MOST_HOMES, description="Which of the homes to explain.")


class Value(BaseModel):
    row: int
    id: str | None = None
    value: float | None
    low: float | None
    high: float | None
    fsd: float | None
    confidence: float | None
    note: str | None
    as_of: datetime.date | None


class ValueResponse(BaseModel):
    values: list[Value]
    notices: list[str]


def as_request_field(name: str, value: str | None) -> str:
    return (as_field if name in Explaining.model_fields else as_elsewhere)(name, value)


def fields_of(model: Model) -> list[dict[str, Any]]:
    """The columns that a home may have, the weightiest first, each with a typical value."""
    roles, weights = model.layout.roles, dict(model.drivers().rows())
    facts, attributes = model.fitted.training_set.facts, model.fitted.training_set.attributes
    middle = facts["price"].arg_sort()[len(facts) // 2]
    weights |= dict.fromkeys(filter(None, (roles.area, roles.latitude, roles.longitude)), 9.0)
    fields: dict[str, dict[str, Any]] = {}
    for column in sorted(model.layout.columns, key=lambda column: -weights.get(column.name, -1)):
        if column.name not in weights and column.name != roles.id:
            continue
        is_plain = column.part is None and not column.scores
        known = attributes.get_column(column.name, default=None) if is_plain else None
        axis = {roles.latitude: "latitude", roles.longitude: "longitude"}.get(column.name)
        example = facts[axis][middle] if axis and not model.layout.crs else None
        labels = (
            known.drop_nulls().unique().sort()
            if known is not None and column.kind == "text"
            else []
        )
        fields.setdefault(
            column.header,
            {
                "name": column.header,
                "type": "number" if is_plain and column.kind == "number" else "string",
                "example": example if known is None else known[middle],
                "choices": list(labels) if len(labels) <= MOST_CHOICES else [],
            },
        )
    texts: dict[str, dict[str, Any]] = {
        header: {"name": header, "type": "string", "example": example, "choices": []}
        for header, example in (
            (roles.address, facts["address"][middle]),
            (roles.description, None),
        )
        if header and header in model.fitted.leans_on
    }
    return list((texts | fields).values())


def home_schema(model: Model) -> dict[str, Any]:
    fields = fields_of(model)
    properties = {
        field["name"]: {
            "type": ["number", "string", "null"]
            if field["type"] == "number"
            else ["string", "null"],
            "examples": field["choices"]
            or [example for example in [field["example"]] if example is not None],
        }
        for field in fields
    }
    return {"type": "object", "minProperties": 1, "properties": properties}


def router(
    model_for: Callable[[Request], Model], has_model: Callable[[Request], bool]
) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/health")
    async def health(request: Request) -> dict[str, str | bool]:
        return {"status": "ok", "model": has_model(request)}

    @routes.post("/value", response_model=ValueResponse)
    def value(body: Valuing, request: Request) -> JSONResponse:
        """A value and a range for each home. A number may be text, which is read as in a file."""
        values = model_for(request).value(body.records(), **body.terms())
        notices = worded(values.notices, as_request_field)
        return JSONResponse({"values": plain(values.table), "notices": notices})

    @routes.post("/explain")
    def explain(body: Explaining, request: Request) -> JSONResponse:
        """One home's comparables grid."""
        grid = model_for(request).explain(body.records(), **body.terms())
        return JSONResponse(worded(grid.to_dict(), as_request_field))

    return routes
