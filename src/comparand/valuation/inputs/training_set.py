"""The sales and settings that a model is fitted on. From these alone it can be fitted again."""

from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl

from comparand.layout import Layout
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.valuation.inputs.parcels import id_keys


@dataclass(frozen=True)
class TrainingSet:
    layout: Annotated[Layout, Stored("layout")]
    facts: Annotated[pl.DataFrame, Stored("facts")]
    """`row`, `id`, `price`, `area`, `date`, `latitude`, `longitude` and `id_key`."""
    attributes: Annotated[pl.DataFrame, Stored("attributes")]
    effort: Annotated[str, Stored("effort")]
    seed: Annotated[int, Stored("seed")]

    @classmethod
    def of(cls, sales: Homes, effort: str, seed: int) -> "TrainingSet":
        shows_ids = sales.layout.ids_name_homes and not sales.layout.ids_are_private
        facts = sales.facts.select(
            "row", pl.when(shows_ids).then("id"), "price", "area", "date", "latitude", "longitude",
            id_key=id_keys(sales),
        )  # fmt: skip
        return cls(sales.layout, facts, sales.attributes, effort, seed)

    @property
    def homes(self) -> Homes:
        layout = replace(self.layout, features=tuple(self.attributes.columns))
        return Homes(
            "the model's sales", (), layout, self.facts, self.attributes, pl.DataFrame(), ()
        )
