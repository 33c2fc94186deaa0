"""Which date is the sale's. It varies, is rarely blank, and comes after the listing."""

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.decisions import Decision
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.inference.candidates import Candidates, prior, rank_correlation
from comparand.reading.parsing import dates
from comparand.reading.recipe import NONE
from comparand.sales import DAYS_PER_YEAR

# All by judgement.
RECORDING_DAYS = 45
"""A sale is recorded within about this long, and a listing takes longer than this to close."""
CLOSE_SCORES = 0.5
LONG_YEARS = 12
"""Dates whose middle half spans more are of building, unless prices rise with them."""
CLEAR = 2.0
STAKE = 0.6
_PARTS = {"year": (1800, 2200), "month": (1, 12), "day": (1, 31)}
_NOT_OF_THE_SALE = vocabulary.Meaning(
    "built, renovated, previous, cancelled, protected, estimate, loan, about_sale, id, price, area"
)


def find_date(candidates: Candidates) -> list[Decision]:
    """Of the role `date`, or else of `year` and `month`; and of `day`, where either needs one."""
    days = {
        name: found for name in candidates.free() if (found := _days(candidates, name)) is not None
    }
    date = _best_date(candidates, candidates.own_first(days))
    parts = {role: name for role in ("year", "month") if (name := _part(candidates, role))}
    if "year" in parts and not (
        date and date.subject and _beats_parts(candidates, date, days, parts)
    ):
        if "month" in parts and (day := _part(candidates, "day")):
            parts["day"] = day
        return [_of_part(role, name) for role, name in parts.items()]
    if (
        date
        and date.subject
        and _are_months(days[date.subject])
        and (day := _part(candidates, "day"))
    ):
        return [date, _of_part("day", day)]
    return [date] if date else []


def _of_part(role: str, name: str) -> Decision:
    doubt = 0.2 * (role == "year" and prior(role, name) < CLEAR)
    claim = f"The {role} of sale is {name!r}"
    return Decision(role, name, claim, "its header says so", doubt, STAKE, option("date"))


def _date(name: str, reason: str, doubt: float) -> Decision:
    claim = f"The date of sale is {name!r}" if name else "No date of sale is used"
    return Decision("date", name, claim, reason, doubt, STAKE, option("date"))


def _days(candidates: Candidates, name: str) -> Floats | None:
    """Days since 1970, if the column may hold the dates of the sales."""
    column, profile = candidates.columns[name], candidates.profile
    is_named = prior("date", name) > 0
    if column.part or (not is_named and _NOT_OF_THE_SALE.matches(name)):
        return None
    if column.kind != "date":
        is_likely = is_named or (
            not vocabulary.is_understood(name) and _are_decimal_years(candidates, name)
        )
        if not (is_likely and profile.holds_dates(column.header)):
            return None
        column = profile.date(column.header, needed=False)
    return candidates.read(column).to_physical().cast(pl.Float64).to_numpy()


def _are_decimal_years(candidates: Candidates, name: str) -> bool:
    if candidates.columns[name].kind != "number" or not 1970 < candidates.median(name) < 2100:
        return False
    values = candidates.values(name).drop_nulls()
    return values.is_between(1970, 2100).all() and (values % 1 > 0).sum() > len(values) / 2


def _best_date(candidates: Candidates, days: dict[str, Floats]) -> Decision | None:
    priors = {name: prior("date", name) for name in days}
    scores = {
        name: priors[name] + 1.5 * np.isfinite(values).mean() + _variety(values)
        for name, values in days.items()
        if priors[name] or _may_be_sales(candidates, values)
    }
    if not scores:
        return None
    best, *others = sorted(scores, key=lambda name: -scores[name])
    reason, doubt = "its header says so", 0.0
    if not priors[best]:
        reason, doubt = "its header is not known, but it holds dates that could be the sales'", 0.3
    elif vocabulary.SIDE_EVENT.matches(best):
        reason, doubt = "it is the date of a listing or a record, and there is no other", 0.3
    for rival in [name for name in others if scores[best] - scores[name] < CLOSE_SCORES]:
        waits = days[rival] - days[best]
        waits = waits[np.isfinite(waits)]
        if not waits.any():
            continue
        is_ordered = max(np.mean(waits >= 0), np.mean(waits <= 0)) > 0.9
        is_far = abs(np.median(waits)) > RECORDING_DAYS
        if is_ordered and is_far:
            best, other = (rival, best) if np.median(waits) > 0 else (best, rival)
            reason, doubt = f"it comes after {other!r}, as a sale follows its listing", 0.2
        elif not priors[best]:
            return _date(NONE, f"{best!r} and {rival!r} could each be it", 0.9)
        else:
            reason, doubt = f"it fits a little better than {rival!r}", 0.1 if is_ordered else 0.6
    return _date(best, reason, doubt)


def _variety(days: Floats) -> float:
    """The share of the dates that are not the commonest."""
    counts = np.unique(days[np.isfinite(days)], return_counts=True)[1]
    return float(1 - counts.max() / counts.sum()) if len(counts) else 0.0


def _may_be_sales(candidates: Candidates, days: Floats) -> bool:
    if np.isfinite(days).mean() < 0.6 or _variety(days) < 0.4:
        return False
    low, high = np.nanquantile(days, [0.25, 0.75])
    if high - low < LONG_YEARS * DAYS_PER_YEAR:
        return True
    price = candidates.roles.get("price")
    return price is not None and rank_correlation(days, candidates.positive(price)) > 0.5


def _part(candidates: Candidates, role: str) -> str | None:
    whole = (
        name for name in candidates.free("number", "text") if not candidates.columns[name].part
    )
    priors = candidates.priors(role, whole)
    for name in sorted(priors, key=lambda name: -priors[name]):
        values = candidates.values(name).drop_nulls()
        if role == "month":
            values = dates.month_of(candidates.profile.sample(candidates.columns[name].header))
        fitting = values.cast(pl.Float64, strict=False).is_between(*_PARTS[role]).sum()
        if priors[name] > vocabulary.PLAIN and fitting > 0.9 * len(values):
            return name
    return None


def _beats_parts(
    candidates: Candidates, date: Decision, days: dict[str, Floats], parts: dict[str, str]
) -> bool:
    """A full date beats a year, unless it is of some other event."""
    if prior("date", date.subject) >= CLEAR + 1 or prior("year", parts["year"]) < CLEAR:
        return True
    years = np.floor(1970 + days[date.subject] / DAYS_PER_YEAR)
    agreement = np.mean(years == candidates.numbers(parts["year"]))
    return bool(agreement > (0.95 if "month" in parts else 0.6))


def _are_months(days: Floats) -> bool:
    known = pl.Series(days[np.isfinite(days)]).cast(pl.Int32).cast(pl.Date)
    return (known.dt.day() == 15).all()
