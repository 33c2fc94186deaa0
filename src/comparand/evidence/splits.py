"""Dividing sales into a part to learn from and a part to test on."""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Flags, Ints
from comparand.errors import ComparandError
from comparand.sales import Sales
from comparand.valuation.inputs.parcels import parcels_of

FEWEST_SALES = 40
FEWEST_TO_LEARN = 25
WINDOW_SHARE = 0.12


@dataclass(frozen=True)
class Split:
    learn: Ints
    """Positions among all the file's rows, which are screened afresh."""
    test: Flags
    """Among the kept sales."""

    def parts(self, sales: Sales) -> tuple[Sales, Sales]:
        return sales.from_rows(self.learn), sales.take(self.test)


def require_enough(sales: Sales, job: str) -> None:
    if len(sales) < FEWEST_SALES:
        raise ComparandError(
            f"{job} needs {FEWEST_SALES} sales, and {sales.source} has {len(sales)}."
        )


def rolling(sales: Sales, origins: int) -> list[Split]:
    """The latest sales in windows of at most a year, each tested on all that came before."""
    years, everyone = sales.numbers("date"), sales.everyone.numbers("date")
    dated, splits = years[~np.isnan(years)], []
    end = dated.max(initial=0)
    for window in range(1, origins + 1) if len(dated) >= len(sales) / 2 else ():
        earlier = dated[dated < end]
        wanted = max(np.quantile(dated, max(1 - window * WINDOW_SHARE, 0)), end - 1)
        origin = earlier[earlier <= wanted].max(initial=-np.inf)
        if (dated <= origin).sum() < max(FEWEST_TO_LEARN, 0.4 * len(dated)):
            break
        splits.append(Split(np.flatnonzero(everyone <= origin), (years > origin) & (years <= end)))
        end = origin
    return splits[::-1]


def grouped(sales: Sales, folds: int, seed: int) -> list[Split]:
    """Random folds that keep each parcel, and each set of identical rows, together."""
    parcels = parcels_of(sales)
    assigned = (np.random.default_rng(seed).permutation(parcels.max() + 1) % folds)[parcels]
    places = sales.facts["row"].to_numpy() - 1
    return [Split(places[assigned != fold], assigned == fold) for fold in range(folds)]
