"""Telling when two rows are one home, so that no sale helps to value itself."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from comparand.arrays import Floats, Ints
from comparand.reading.assembly import is_mangled
from comparand.reading.columns import label_keys
from comparand.sales import Homes
from comparand.valuation.encoding import Encoder
from comparand.valuation.likeness import NO_PARCEL


@dataclass(frozen=True)
class Roll:
    """The sales' parcels. A row is matched by its id, or else by being the same in every column."""

    parcels: Ints
    keys: pl.DataFrame
    """Per sale: its `id`, and hashes of the `home`, of that with its price, and with its date too."""
    homes_are_distinct: bool
    """Whether a position and attributes pick out one home, as for houses but not for flats."""

    @classmethod
    def of(cls, sales: Homes, encoder: Encoder, codes: Ints) -> "Roll":
        from scipy import sparse

        keys = _keys(sales, encoder, codes)
        positions = sales.facts.select("latitude", "longitude").drop_nulls()
        distinct = len(positions) > 0 and positions.n_unique() > 0.7 * len(positions)
        row = pl.col("index")
        links = [pl.when(pl.col("id").is_not_null()).then(row.min().over("id")).otherwise(row)]
        links.append(row.min().over("sale"))
        if distinct:
            is_known = pl.col("id").is_null() & pl.lit(sales.facts["latitude"].is_not_null())
            links.append(pl.when(is_known).then(row.min().over("home")).otherwise(row))
        ends = (
            keys.with_row_index()
            .select(link.alias(str(i)) for i, link in enumerate(links))
            .to_numpy()
            .ravel()
        )
        starts = np.repeat(np.arange(len(keys)), len(links))
        graph = sparse.coo_array((np.ones(len(ends), bool), (starts, ends)), (len(keys),) * 2)
        parcels = sparse.csgraph.connected_components(graph, directed=False)[1]
        return cls(parcels.astype(np.int32), keys, bool(distinct))

    @cached_property
    def _numbered(self) -> pl.DataFrame:
        return self.keys.with_columns(parcel=self.parcels)

    def find(self, homes: Homes, encoder: Encoder, codes: Ints) -> Ints:
        """Each home's parcel, or NO_PARCEL."""
        keys = _keys(homes, encoder, codes)
        has_price, has_date = (homes.facts[fact].is_not_null() for fact in ("price", "date"))
        by_home = homes.facts["latitude"].is_not_null() & self.homes_are_distinct
        if self.keys["id"].count():
            by_home &= keys["id"].is_null()
        tests = {"id": keys["id"].is_not_null(), "sale": has_price, "priced": has_price & ~has_date}
        found = pl.repeat(None, len(keys), dtype=pl.Int32, eager=True)
        for name, applies in {**tests, "home": by_home}.items():
            if (applies & found.is_null()).any():
                wanted = keys[name].set(~applies, None)
                known = self._numbered.filter(pl.col(name).is_in(wanted.implode()))
                known = known.unique(name, keep="first")
                found = found.fill_null(
                    wanted.replace_strict(
                        known[name], known["parcel"], default=None, return_dtype=pl.Int32
                    )
                )
        return found.fill_null(NO_PARCEL).to_numpy()


def _keys(homes: Homes, encoder: Encoder, codes: Ints) -> pl.DataFrame:
    numbers = [homes.table[n.name].to_numpy() for n in encoder.numbers]
    place = [homes.numbers("latitude"), homes.numbers("longitude")]
    home = _mix(np.zeros(len(homes), np.uint64), [*numbers, *codes.T, *place])
    priced = _mix(home, [homes.numbers("price")])
    sale = _mix(priced, [homes.numbers("date")])
    return pl.DataFrame({"id": _ids(homes), "home": home, "priced": priced, "sale": sale})


def _ids(homes: Homes) -> pl.Series:
    ids = homes.facts["id"]
    if not homes.layout.ids_name_homes:
        return ids.clear(len(ids))
    ids = label_keys(ids.set(is_mangled(ids), None)).replace("0", None)
    if homes.layout.ids_are_private:
        digests = [text and hashlib.sha256(text.encode()).hexdigest()[:16] for text in ids]
        return pl.Series(digests, dtype=pl.String)
    return ids


def _mix(state: Ints, columns: list[Floats]) -> Ints:
    """A hash that, unlike polars' own, is the same in every release. Saved models depend on it."""
    for column in columns:
        # Single precision forgives the last digits, which spreadsheets drop.
        single = np.nan_to_num(np.clip(column, -1e29, 1e29).astype(np.float32), nan=-1e30) + np.float32(0)
        state = (state ^ single.view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return state
