"""Which column is the price. A total is a unit price times an area, and rises with the area."""

import numpy as np

from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.inference.areas import LEAST_CORRELATION, may_be_area
from comparand.reading.inference.candidates import FEWEST_ROWS, Candidates, rank_correlation
from comparand.reading.parsing import numbers
from comparand.text import listing

CLEAR = 2.0
"""A prior from which the header leaves little doubt."""
SMALLEST_PRICE = 10_000
"""For a column that only its values mark as money."""
_ANY_PRICE = vocabulary.Meaning("price", "estimate loan rent fee previous per area lot")
_VALUATION = vocabulary.Meaning("estimate", "lot building previous")
_TRANSFER_DATE = vocabulary.Meaning("sale date")
_OTHER_MONEY = vocabulary.Meaning("estimate, loan, rent, fee, previous, finances")


def find_price(candidates: Candidates) -> Decision:
    """Of the role `price`, or of `unit_price` where there is no total."""
    amounts = [name for name in candidates.free("number") if candidates.median(name)]
    scores = {n: p + candidates.filled(n) for n, p in candidates.priors("price", amounts).items()}
    rates = candidates.priors("unit_price", amounts)
    best = sorted(scores, key=lambda name: -scores[name])[:1]
    for rate in best if best and scores[best[0]] > CLEAR + 1 else [*best, *rates]:
        if found := _total_of(candidates, rate, amounts):
            return found
    if scores and (not rates or max(scores.values()) > CLEAR):
        name = candidates.sole_best("price", scores, candidates.differ)
        if vocabulary.SIDE_EVENT.matches(name):
            return _price(name, "it is an asking price, and there is no price of sale", 0.3)
        if scores[name] - candidates.filled(name) < CLEAR:
            return _price(name, "its header says only that it is an amount", 0.5)
        return _price(name, "its header says so", 0.03 if len(scores) > 1 else 0)
    if rates:
        name = max(rates, key=rates.__getitem__)
        return Decision("unit_price", name, f"The unit price is {name!r}", "its header says so")
    return _by_values(
        candidates, [n for n in amounts if not vocabulary.is_understood(n) or _ANY_PRICE.matches(n)]
    )


def _price(name: str, reason: str, doubt: float) -> Decision:
    return Decision("price", name, f"The price is {name!r}", reason, doubt, 1, option("price"))


def _total_of(candidates: Candidates, rate: str, amounts: list[str]) -> Decision | None:
    """The total, if the column is a price per unit of area after all."""
    for total in amounts:
        if total != rate and not _OTHER_MONEY.matches(total):
            for first, area in candidates.factors(total):
                if first == rate and _is_total(candidates, total, rate, area):
                    return _price(total, f"it is {rate!r} times {area!r}", 0.06)
    return None


def _is_total(candidates: Candidates, total: str, rate: str, area: str) -> bool:
    sizes = candidates.positive(area)
    rise, own = (rank_correlation(candidates.positive(name), sizes) for name in (total, rate))
    # An assessment is the price times a ratio, but hardly rises with that ratio.
    is_named = vocabulary.ROLES["area"].matches(area)
    is_larger = candidates.median(total) > candidates.median(rate)
    is_likely = (
        is_larger
        and rise > max(LEAST_CORRELATION, own)
        and not candidates.priors("area", candidates.columns)
    )
    return may_be_area(candidates, area) and (is_named or is_likely)


def _by_values(candidates: Candidates, unknown: list[str]) -> Decision:
    raw = candidates.profile.raw
    if raw.encoding and not "".join(raw.cells.columns).isascii():
        raise ComparandError(
            f"Read as {raw.encoding}, {raw.source} has no price column among "
            f"{listing(list(map(repr, raw.cells.columns)), 5)}. If those look garbled, name the encoding, "
            f"as in {option('encoding', 'cp949')} for Korean, cp932 for Japanese or cp1251 for Russian. "
            f"If not, name the price with {option('price')}."
        )
    money = [name for name in unknown if _looks_like_prices(candidates, name)]
    for total in money:
        for rate, area in candidates.factors(total):
            if _is_total(candidates, total, rate, area):
                return _price(total, f"it is {rate!r} times {area!r}", 0.2)
    if len(money) == 1:
        return _price(
            money[0], "its header is unclear, but no other column holds such sums of money", 0.7
        )
    # Some registers of transfers give only the value that each was taxed on.
    valuations = [
        n
        for n in candidates.free("number")
        if _VALUATION.matches(n) and _looks_like_prices(candidates, n)
    ]
    if not money and len(valuations) == 1 and _TRANSFER_DATE.first(candidates.columns):
        return _price(
            valuations[0], "it is a valuation, but these are transfers with no other price", 0.8
        )
    raise ComparandError(_no_price(candidates, money))


def _looks_like_prices(candidates: Candidates, name: str) -> bool:
    """Large round numbers, or any with a currency, spread as the prices of homes are."""
    values = candidates.positive(name)
    values = values[np.isfinite(values)]
    if len(values) < FEWEST_ROWS or candidates.filled(name) < 0.5:
        return False
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    text = candidates.profile.sample(candidates.columns[name].header)
    is_marked = text.str.contains(numbers.CURRENCY).sum() > len(text) / 2
    is_round = np.mean(values % 100 == 0) > 0.6
    return bool(middle >= SMALLEST_PRICE and (is_marked or is_round) and 1.15 < high / low < 10)


def _no_price(candidates: Candidates, money: list[str]) -> str:
    source, headers = candidates.profile.raw.source, candidates.profile.raw.cells.columns
    if money:
        shown = listing(list(map(repr, money)))
        return f"In {source}, {shown} could each be the price. Choose one with {option('price')}."
    if named := vocabulary.ROLES["price"].first(headers):
        example = next(iter(candidates.profile.sample(named)), "")
        held = f"values such as {example!r}" if example else "nothing"
        return f"In {source}, column {named!r} holds {held}. Name the price column with {option('price')}."
    shown = listing(list(map(repr, headers)), 12)
    return f"{source} has no price column among {shown}. Name it with {option('price')}."
