"""The sales and settings that a model is fitted on. From these alone it can be fitted again."""

from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl

from comparand.layout import Layout
from comparand.reading.parsing import addresses
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.valuation.inputs.parcels import id_keys
from comparand.valuation.inputs.tokens import common_words

GOLDEN = (5**0.5 - 1) / 2
"""The fractions of its multiples are as scattered as any can be."""
SORTED_ATTRIBUTES = 30
"""Rows that agree in this many, and in price, are the same home."""


@dataclass(frozen=True)
class TrainingSet:
    layout: Annotated[Layout, Stored("layout")]
    facts: Annotated[pl.DataFrame, Stored("facts")]
    """`row`, `id`, `price`, `area`, `date`, `latitude`, `longitude`, `id_key`, `address` and `words`."""
    attributes: Annotated[pl.DataFrame, Stored("attributes")]
    effort: Annotated[str, Stored("effort")]
    seed: Annotated[int, Stored("seed")]

    @classmethod
    def of(cls, sales: Homes, effort: str, seed: int) -> "TrainingSet":
        shows_ids = sales.layout.ids_name_homes and not sales.layout.ids_are_private
        facts = sales.facts.select(
            "row", pl.when(shows_ids).then("id"), "price", "area", "date", "latitude", "longitude",
            id_key=id_keys(sales),
            address=addresses.cleaned(sales.facts["address"]),
            words=common_words(sales.facts["description"]),
        )  # fmt: skip
        return cls(sales.layout, facts, sales.attributes, effort, seed)

    def in_order(self) -> "TrainingSet":
        """Sorted by what the rows hold, so that the file's own order counts for nothing."""
        # Were dates and prices to rise, each tie on the map would go to the oldest and cheapest.
        day, price = (self.facts[name].to_physical() * GOLDEN % 1 for name in ("date", "price"))
        place = self.facts.select("latitude", "longitude", "id_key")
        keys = [*place, day, *self.attributes[:, :SORTED_ATTRIBUTES], price, self.facts["address"]]
        table = pl.DataFrame({str(place): key for place, key in enumerate(keys)})
        order = table.select(pl.arg_sort_by(table.columns, maintain_order=True)).to_series()
        attributes = self.attributes[order] if self.attributes.width else self.attributes
        return replace(self, facts=self.facts[order], attributes=attributes)

    @property
    def homes(self) -> Homes:
        layout = replace(self.layout, features=tuple(self.attributes.columns))
        return Homes(
            "the model's sales", (), layout, self.facts, self.attributes, pl.DataFrame(), ()
        )
