"""Telling when two rows are one home, so that no sale helps to value itself."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import polars as pl

from comparand import geo
from comparand.arrays import Floats, Ints
from comparand.reading.parsing.labels import label_key
from comparand.reading.screening.identity import is_mangled, repeats_that_differ
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.valuation.inputs.derived import Derived, Deriver
from comparand.valuation.inputs.encoding import NO_PARCEL, Encoder, years_of

SAME_PLACE_KM = 2.0
"""Two geocodings of one home lie closer than this, by judgement."""
NEARLY_ALL = 0.9
MOST_RESALES = 6
"""An address with more sales is a building's, by judgement."""
SEPARATORS = r"^[\W_0]+|[\W_]"


@dataclass(frozen=True)
class ParcelIndex:
    """The sales' parcels. A row is matched by its id, its address, or by being the same in its columns."""

    parcels: Annotated[Ints, Stored("parcels", "sale")]
    keys: Annotated[pl.DataFrame, Stored("keys")]
    """Per sale: its `id`, its address keys, and hashes of the `home`, of that with its price, and its date too.

    For files with fewer columns, `spot` hashes the position and area, and `deal` those with the
    price and date.
    """
    homes_are_distinct: Annotated[bool, Stored("homes_are_distinct")]
    """Whether a position and attributes pick out one home, as for houses but not for flats."""
    attributes_are_distinct: Annotated[bool, Stored("attributes_are_distinct")]
    """Whether all the columns together do, as for flats of which much is recorded."""
    places: Annotated[Floats, Stored("places", "parcel, axis")]
    """Each parcel's latitude and longitude, or NaN."""

    @classmethod
    def of(cls, derived: Derived, ids: pl.Series, cells: list[Floats]) -> "ParcelIndex":
        """`ids` are the sales' `id_keys`, and `cells` their columns as written."""
        from scipy import sparse

        sales = derived.homes
        keys = _keys(sales, ids, cells).hstack(_of_single_homes(derived))
        positions = sales.facts.select("latitude", "longitude").drop_nulls()
        distinct = len(positions) > 0 and positions.n_unique() > 0.7 * len(positions)
        row = pl.col("index")
        links = [pl.when(pl.col("id").is_not_null()).then(row.min().over("id")).otherwise(row)]
        links.append(row.min().over("sale"))
        if derived.addresses is not None:
            is_known = pl.col("id").is_null() & pl.col("address").is_not_null()
            links.append(pl.when(is_known).then(row.min().over("address")).otherwise(row))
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
        places = np.full((parcels.max() + 1, 2), np.nan, np.float32)
        placed = ~np.isnan(sales.numbers("latitude"))
        places[parcels[placed]] = positions.to_numpy()
        return cls(
            parcels.astype(np.int32),
            keys,
            bool(distinct),
            keys["home"].n_unique() > NEARLY_ALL * len(places),
            places,
        )

    @cached_property
    def _sorted(self) -> dict[str, tuple[Ints, Ints]]:
        """Per kind of key, filled as needed: the sales' keys in order, and their parcels."""
        return {}

    @cached_property
    def _ids_have_one_form(self) -> bool:
        """If so, 144-698-048 is 144698048. If not, 1-23 and 12-3 may be two parcels."""
        forms = (
            self.keys["id"]
            .drop_nulls()
            .gather_every(1 + len(self.keys) // 2000)
            .str.replace_all(r"[^\W_]", "x")
        )
        return bool(forms.n_unique() == 1 or not forms.str.contains("[^x]").any())

    def _hashes(self, name: str, keys: pl.Series) -> Ints:
        if name == "id" and self._ids_have_one_form:
            keys = keys.str.replace_all(SEPARATORS, "")
        return keys.hash().to_numpy()

    def _look_up(self, name: str, keys: pl.Series) -> Ints:
        if name not in self._sorted:
            known = self._hashes(name, self.keys[name])
            order = np.argsort(known, kind="stable")
            self._sorted[name] = known[order], self.parcels[order]
        (known, parcels), wanted = self._sorted[name], self._hashes(name, keys)
        places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        return np.where(known[places] == wanted, parcels[places], NO_PARCEL)

    def find(self, derived: Derived, cells: list[Floats]) -> Ints:
        """Each home's parcel, or NO_PARCEL."""
        homes = derived.homes
        keys = _keys(homes, id_keys(homes), cells).hstack(derived.address_keys)
        has_price, has_date, by_home = (
            ~np.isnan(homes.numbers(f)) for f in ("price", "date", "latitude")
        )
        has_id = keys["id"].is_not_null().to_numpy() & bool(self.keys["id"].count())
        found = np.full(len(keys), NO_PARCEL, np.int32)

        def kilometres_from(parcels: Ints) -> Floats:
            here = homes.numbers("latitude"), homes.numbers("longitude")
            return geo.distance_km(*here, tuple(self.places[np.maximum(parcels, 0)].T))

        if has_id.any():
            named = self._look_up("id", keys["id"])
            # The same number far away is a coincidence, as when a file numbers its own rows.
            has_id &= ~((named != NO_PARCEL) & (kilometres_from(named) > SAME_PLACE_KM))
            found[has_id] = named[has_id]
        has_address = keys["address"].is_not_null().to_numpy() & ~has_id
        if (has_address & by_home).any():
            # Its position stands in for a town that is spelt otherwise, or not given.
            named = self._look_up("house", keys["house"])
            found = np.where(has_address & (kilometres_from(named) < SAME_PLACE_KM), named, found)
        by_home &= self.homes_are_distinct & ~has_id
        tests = {"sale": has_price, "priced": has_price & ~has_date}
        tests |= {"address": has_address, "flat": has_address & ~np.isnan(homes.numbers("area"))}
        is_unnamed = ~has_id & ~(has_address & (2 * self.keys["address"].count() > len(self.keys)))
        tests["home"] = by_home | (self.attributes_are_distinct & ~has_price & is_unnamed)
        has_area = ~np.isnan(homes.numbers("area"))
        tests |= {"deal": has_price & has_area & ~has_id, "spot": by_home & has_area}
        for name, applies in tests.items():
            if (open_rows := applies & (found == NO_PARCEL)).any():
                found[open_rows] = self._look_up(name, keys[name])[open_rows]
        return found


def parcels_of(sales: Homes) -> Ints:
    """Each sale's parcel, numbered from 0."""
    derived, encoder = Deriver.fit(sales, years_of(sales))[1], Encoder.fit(sales)
    return ParcelIndex.of(derived, id_keys(sales), encoder.as_written(encoder.cells(sales))).parcels


def _of_single_homes(derived: Derived) -> pl.DataFrame:
    """The address keys, but for those that name a whole building."""
    keys = derived.address_keys
    if derived.addresses is None:
        return keys
    has_unit = derived.addresses["unit"].is_not_null()
    plain = keys["address"].filter(~has_unit)
    repeats, differing = repeats_that_differ(plain, derived.homes.facts["area"].filter(~has_unit))
    are_buildings = (
        differing > 0.5 and repeats > 0.1 * plain.n_unique()
    ) or plain.n_unique() < plain.count() / 2
    is_single = (pl.len().over("address") <= MOST_RESALES) & (has_unit | (not are_buildings))
    return keys.select(pl.when(is_single).then(pl.all()))


def _keys(homes: Homes, ids: pl.Series, cells: list[Floats]) -> pl.DataFrame:
    place = [homes.numbers("latitude"), homes.numbers("longitude")]
    home = _mix(np.zeros(len(homes), np.uint64), [*cells, *place])
    priced = _mix(home, [homes.numbers("price")])
    sale = _mix(priced, [homes.numbers("date")])
    spot = _mix(np.zeros(len(homes), np.uint64), [*place, homes.numbers("area")])
    deal = _mix(spot, [homes.numbers("price"), homes.numbers("date")])
    return pl.DataFrame(
        {"id": ids, "home": home, "priced": priced, "sale": sale, "spot": spot, "deal": deal}
    )


def id_keys(homes: Homes) -> pl.Series:
    """What stays of an id however it is retyped; a hash if it is private. Null if it names no home."""
    if not homes.layout.ids_name_homes or not (ids := homes.table[homes.roles.id or ""]).count():
        return pl.Series(dtype=pl.String).clear(len(homes))
    pairs = zip(map(label_key, ids.to_list()), is_mangled(ids).to_list(), strict=True)
    keys = [None if mangled or key == "0" else key for key, mangled in pairs]
    if homes.layout.ids_are_private:
        keys = [key and hashlib.sha256(key.encode()).hexdigest()[:16] for key in keys]
    return pl.Series(keys, dtype=pl.String)


def _mix(state: Ints, columns: list[Floats]) -> Ints:
    """A hash that, unlike polars' own, is the same in every release. Saved models depend on it."""
    # Single precision forgives the last digits, which spreadsheets drop.
    singles = np.clip(np.array(columns, np.float64), -1e29, 1e29).astype(np.float32)
    for single in np.nan_to_num(singles, nan=-1e30) + np.float32(0):
        state = (state ^ single.view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return state
