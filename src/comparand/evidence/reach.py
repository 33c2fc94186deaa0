"""The homes that a model of some sales can speak for at all, whatever kind of model it is."""

from dataclasses import dataclass

import numpy as np

from comparand import geo
from comparand.arrays import Flags
from comparand.sales import Homes
from comparand.valuation.inputs.land import signs_of_land, signs_that_hold
from comparand.valuation.outputs.notes import FURTHEST_KM, TOO_LARGE, TOO_SMALL


@dataclass(frozen=True)
class Reach:
    areas: tuple[float, float]
    middle: geo.Point
    radius_km: float
    signs_of_land: Flags

    @classmethod
    def of(cls, sales: Homes) -> "Reach":
        areas, middle, radius = (0.0, np.inf), (0.0, 0.0), np.inf
        if sales.has("area"):
            known = sales.facts["area"].drop_nulls().to_numpy()
            areas = float(known.min()) / TOO_SMALL, float(known.max()) * TOO_LARGE
        if sales.has("latitude"):
            place = sales.numbers("latitude"), sales.numbers("longitude")
            middle = geo.middle(*place)
            radius = 2 * float(np.nanquantile(geo.distance_km(*place, middle), 0.999)) + FURTHEST_KM
        return cls(areas, middle, radius, signs_that_hold(sales))

    def covers(self, homes: Homes) -> Flags:
        area = homes.numbers("area")
        distances = geo.distance_km(
            homes.numbers("latitude"), homes.numbers("longitude"), self.middle
        )
        beyond = (area < self.areas[0]) | (area > self.areas[1]) | (distances > self.radius_km)
        is_land = signs_of_land(homes) @ self.signs_of_land
        return np.asarray(homes.facts["refusal"].is_null().to_numpy() & ~beyond & ~is_land)
