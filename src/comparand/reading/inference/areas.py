"""Which column is the living area. It tells the price and the count of rooms better than a lot does."""

import numpy as np

from comparand.arrays import Floats
from comparand.decisions import Decision
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.inference.candidates import Candidates, rank_correlation
from comparand.reading.parsing import numbers
from comparand.reading.parsing.units import UNITS
from comparand.reading.recipe import NONE
from comparand.text import listing

# All by judgement.
MEDIANS = (10, 20_000)
"""From a small flat in tsubo to a villa in square feet."""
USUAL_MEDIANS = (30, 4000)
LEAST_CORRELATION = 0.4
MARGIN = 0.1
"""By how much one correlation must beat another to settle anything."""
STAKE = 0.7


def may_be_area(candidates: Candidates, name: str) -> bool:
    is_open = not vocabulary.is_understood(name) or vocabulary.SIZE.matches(name)
    is_open |= vocabulary.LOT.matches(name)
    return is_open and MEDIANS[0] <= candidates.median(name) <= MEDIANS[1]


def find_area(candidates: Candidates) -> Decision | None:
    price = candidates.roles.get("price")
    prices = _real_prices(candidates, price) if price else None
    free = [name for name in candidates.free("number") if candidates.median(name)]
    priors = candidates.priors("area", free)
    if len(priors) == 1 and not _may_be_codes(candidates, name := next(iter(priors))):
        return _area(name, "its header says so", 0)
    factors = {second for _, second in candidates.factors(price)} if price else set()
    rooms = _rooms(candidates, prices)

    def fit(name: str) -> tuple[float, float]:
        sizes = candidates.positive(name)
        to_price, to_rooms = (
            0 if x is None else rank_correlation(sizes, x) for x in (prices, rooms)
        )
        return to_price, to_rooms

    fullest = max(map(candidates.filled, priors), default=0) or 1
    scores = {
        name: prior + candidates.filled(name) / fullest * (1 + sum(fit(name))) + (name in factors)
        for name, prior in priors.items()
        if not (_may_be_codes(candidates, name) and max(fit(name)) < MARGIN)
    }
    if scores:
        name, *others = sorted(scores, key=lambda name: -scores[name])
        if rivals := [
            n for n in others if scores[name] - scores[n] < 0.5 and candidates.differ(name, n)
        ]:
            return _area(
                name, f"it fits the prices and rooms a little better than {rivals[0]!r}", 0.3
            )
        return _area(name, "its header says so, and its values agree", 0)
    unknown = [
        n for n in free if not vocabulary.is_understood(n) and _looks_like_areas(candidates, n)
    ]
    return _by_values(candidates, {name: fit(name) for name in unknown}, factors, rooms is not None)


def _area(name: str, reason: str, doubt: float) -> Decision:
    claim = f"The living area is {name!r}" if name else "No living area is used"
    return Decision("area", name, claim, reason, doubt, STAKE, option("area"))


def _by_values(
    candidates: Candidates, fits: dict[str, tuple[float, float]], factors: set[str], has_rooms: bool
) -> Decision | None:
    """`fits` are each column's rank correlations with the price and the rooms."""
    # Cells that name a unit of area need less proof, and have no rival in those that do not.
    measured = [
        name for name in fits if candidates.columns[name].unit and max(fits[name]) > 2 * MARGIN
    ]
    fitting = [name for name in fits if max(fits[name]) >= LEAST_CORRELATION]
    fitting = measured if set(measured) & {*factors, *fitting} or not fitting else fitting
    if not fitting:
        return None
    best = max(fitting, key=lambda name: (name in factors, fits[name][has_rooms]))
    rivals = [name for name in fitting if name != best and candidates.differ(best, name)]
    if best in factors and not factors & set(rivals):
        return _area(best, "the price is another column times it", 0.1)
    # A tax follows the price more closely than the area does, so only the rooms can tell them apart.
    if all(has_rooms and fits[best][1] > fits[name][1] + MARGIN for name in rivals):
        what = "the price and the rooms" if has_rooms else "the price"
        return _area(
            best, f"its header is not known, but it looks like one and rises with {what}", 0.5
        )
    return _area(
        NONE, f"{listing([repr(name) for name in (best, *rivals)], 4)} could each be it", 0.9
    )


def _real_prices(candidates: Candidates, price: str) -> Floats:
    prices = candidates.positive(price)
    if np.isnan(prices).all():
        return prices
    return np.where(prices > np.nanquantile(prices, 0.8) / 50, prices, np.nan)


def _may_be_codes(candidates: Candidates, name: str) -> bool:
    """As the numbers of an assessor's areas are."""
    values = candidates.values(name).drop_nulls()
    return (
        len(values) > 100
        and values.n_unique() < min(len(values) / 4, 120)
        and (values % 1 == 0).all()
    )


def _looks_like_areas(candidates: Candidates, name: str) -> bool:
    column, sizes = candidates.columns[name], candidates.positive(name)
    if not candidates.is_continuous(name) or candidates.filled(name) < 0.2:
        return False
    least, low, middle, high = np.nanquantile(sizes, [0.05, 0.25, 0.5, 0.75])
    # Serial numbers run evenly from nothing, and may rise with the price in a sorted file.
    if least < middle / 6 or candidates.values(name).drop_nulls().is_sorted():
        return False
    text = candidates.profile.sample(column.header)
    if text.str.contains(numbers.CURRENCY).any() or (
        column.unit and UNITS[column.unit][0] != "area"
    ):
        return False
    is_lot = any(vocabulary.LOT.matches(word.lstrip("m2sqft")) for word in column.words)
    return bool(
        USUAL_MEDIANS[0] <= middle <= USUAL_MEDIANS[1] and 1.1 < high / low < 4 and not is_lot
    )


def _rooms(candidates: Candidates, prices: Floats | None) -> Floats | None:
    """The sum of the counts of rooms: by their headers, or else the small counts that rise with price."""

    def is_count(name: str) -> bool:
        values = candidates.values(name).drop_nulls()
        is_small = 1 <= candidates.median(name) <= 8 and (values > 20).sum() < len(values) / 50
        return is_small and 4 <= values.n_unique() <= 40 and (values % 0.25 == 0).all()

    free = candidates.free("number")
    counts = [name for name in free if vocabulary.ROOMS.matches(name)]
    if not counts and prices is not None:
        unknown = [n for n in free if not vocabulary.is_understood(n) and is_count(n)]
        counts = [n for n in unknown if rank_correlation(candidates.positive(n), prices) > 0.15]
    counts = [name for name in counts if candidates.filled(name) > 0.25]
    if not counts:
        return None
    shares = np.array([candidates.positive(name) / candidates.median(name) for name in counts])
    known = np.isfinite(shares).sum(axis=0)
    return np.asarray(np.nansum(shares, axis=0) / np.where(known, known, np.nan))
