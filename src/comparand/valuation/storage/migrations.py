"""From each released format to the next. A file passes through every step after its own format.

A step works on the manifest and the archive's members, never on the classes, which keep changing.
Where the engine has changed, it keeps only `training_set`, and the model is fitted again from that.
"""

import io
from collections.abc import Callable
from typing import Any

import polars as pl

Members = dict[str, bytes]
Step = Callable[[dict[str, Any], Members], dict[str, Any]]


def _from_1(model: dict[str, Any], members: Members) -> dict[str, Any]:
    """Format 1 shows its effort only by the direct booster, and did not record its seed."""
    ids = pl.read_parquet(members[model["roll"]["keys"]])["id"]
    facts = pl.read_parquet(members[model["facts"]]).select(
        "row", "id", "price", "area", "date", "latitude", "longitude", id_key=ids,
        address=pl.lit(None, pl.String), words=pl.lit(None, pl.List(pl.UInt32)),
    )  # fmt: skip
    buffer = io.BytesIO()
    facts.write_parquet(buffer)
    members[model["facts"]] = buffer.getvalue()
    model["layout"] |= {"units": {}, "uses": [], "bounds": None}
    model["layout"] |= {"home_types": [], "combined": {}, "recipe": ""}
    model["layout"]["roles"] |= {"address": None, "description": None}
    for column in model["layout"]["columns"]:
        column |= {"words": {}, "blank": None}
    settings = {"effort": "best" if model["engine"]["second_opinion"] else "normal", "seed": 0}
    return {
        "training_set": {part: model[part] for part in ("layout", "facts", "attributes")} | settings
    }


STEPS: tuple[Step, ...] = (_from_1,)
FORMAT = len(STEPS) + 1


def migrate(model: dict[str, Any], members: Members, version: int) -> dict[str, Any]:
    for step in STEPS[version - 1 :]:
        model = step(model, members)
    return model
