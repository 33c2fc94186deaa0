"""Carrying the price level past the last sale with a published index.

With L the model's log level, I the log index, T the last sale's date and D = L - I their gap:

    level(t) = I(t) + anchor + (D(T) - anchor) * exp(-(t - T) / SETTLING),   t >= T

The anchor is the mean of D over the last months, since L is at its noisiest at T. The last term
keeps the level continuous. Past the index's last figure, the usual trend projects that level on.
Times are in years.
"""

import datetime
from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats
from comparand.errors import ComparandError
from comparand.messages import option
from comparand.reading.index_file import PublishedIndex
from comparand.sales import DAYS_PER_YEAR

MONTH = 1 / 12
SETTLING = 2 * MONTH
"""Over which the anchor's weights fade into the past, and the gap settles on it."""
YEARS = 10
"""How far back the gap is looked at, and how far on the level is carried."""
LONGEST_LAG = 36
"""In months."""
# The rest by judgement: a town and its region's index part by about 3% in a year.
PASSING, WALK, DRIFT = 0.01, 0.02, 0.02
PRIOR_SPANS = 1.5
"""How many spans of the overlap that prior counts as."""
POOR = 0.05
"""A year's departure from which an index is said to have tracked badly."""


@dataclass(frozen=True)
class Indexed:
    """The price level from the last sale on. The arrays have an entry per time."""

    index: PublishedIndex
    times: Floats
    rises: Floats
    """In the log level, since the last sale."""
    variances: Floats
    yearly_departure: float
    """The standard deviation of a year's change in the gap."""

    def rise(self, years: Floats) -> Floats:
        return np.asarray(np.interp(years, self.times, self.rises))

    def variance(self, years: Floats) -> Floats:
        return np.asarray(np.interp(years, self.times, self.variances))

    def notices(self, last: datetime.date, latest: datetime.date) -> list[str]:
        """`last` is the date of the last sale, and `latest` that of the latest value."""
        end = self.index.dates[-1]
        until = min(latest, end)
        change = np.expm1(self.rise(_years([until]))[0])
        notices = [
            f"Past the last sale, on {last}, the price level follows {self.index.name}: "
            f"{change:+.1%} by {until}."
            + " That is the middle of its last period, and the level is projected from there."
            * (latest > end)
        ]
        if self.yearly_departure > POOR:
            notices.append(
                f"The index has tracked these sales badly: they part by about {self.yearly_departure:.0%} "
                "in a year, so the ranges are wider. An index of this area and kind of home may do better."
            )
        return notices


def check_reach(index: PublishedIndex, last: datetime.date | None) -> datetime.date:
    """The date of the last sale, which the index must span."""
    if last is None:
        raise ComparandError(
            f"The sales have no dates, so {option('index')} has no date to start from. Leave it out."
        )
    if index.dates[0] > last:
        raise ComparandError(
            f"The first figure in {index.name} stands for {index.dates[0]}, after the last sale, "
            f"on {last}. Download the index from an earlier date, best from the first sale."
        )
    if index.dates[-1] <= last:
        raise ComparandError(
            f"The last figure in {index.name} stands for {index.dates[-1]}, so it tells nothing past "
            f"the last sale, on {last}. Download a newer one, or leave out {option('index')}."
        )
    return last


def check_needed(last: datetime.date, latest: datetime.date | None) -> datetime.date:
    """The date of the latest value, which must be after the last sale."""
    if latest is None or latest <= last:
        raise ComparandError(
            f"{option('index')} would have no effect, as no date of value is after the last sale, "
            f"on {last}. Leave it out, or give a later {option('as_of')}."
        )
    return latest


def follow(index: PublishedIndex, months: Floats, levels: Floats) -> Indexed:
    """`levels` are the model's at `months`, which end at the last sale. Both are (month,)."""
    from comparand.stats.trend import Trend

    known, logs, last = _years(list(index.dates)), np.log(index.figures), months[-1]
    ages = MONTH * np.arange(12 * YEARS + 1)
    past = last - ages[ages <= last - max(months[0], known[0]) + 1e-9]
    gaps = np.interp(past, months, levels) - np.interp(past, known, logs)
    anchor = np.average(gaps, weights=np.exp((past - last) / SETTLING))

    def rise(times: Floats) -> Floats:
        settled = (anchor - gaps[0]) * -np.expm1((last - times) / SETTLING)
        return np.asarray(np.interp(times, known, logs) - np.interp(last, known, logs) + settled)

    later = known[known > last]
    end, recent = later[-1], months >= last - YEARS
    # Weekly figures are thinned, since the projection solves a system in them.
    shown = later[:: -(1 + len(later) // (12 * YEARS))][::-1]
    path = np.r_[levels[recent] - levels[-1], rise(shown)]
    carry, projected = Trend.usual().project(np.r_[months[recent], shown], end + ages[1:])

    # Steps of a week draw the settling closely enough.
    covered = np.union1d(np.arange(last, end, 7 / DAYS_PER_YEAR), later)
    times = np.r_[covered, end + ages[1:]]
    variances = departure(gaps, times - last)
    beyond = variances[len(covered) - 1] + projected
    variances[len(covered) :] = np.maximum(variances[len(covered) :], beyond)
    rises = np.r_[rise(covered), path[0] + carry @ (path - path[0])]
    yearly = float(np.sqrt(departure(gaps, np.ones(1))[0]))
    return Indexed(index, times, rises, np.maximum.accumulate(variances), yearly)


def departure(gaps: Floats, spans: Floats) -> Floats:
    """The variance of the gap's change over each of `spans`, from its monthly values (month,).

        variance(h) = prior(h) * (n * seen(h) / prior(h) + PRIOR_SPANS) / (n + PRIOR_SPANS)

    seen(h) is the mean square of the changes over h, and n is how many such spans the overlap holds.
    Past half the overlap, the ratio to the prior stays as it is.
    """
    lags = np.arange(1, min(len(gaps) // 2, LONGEST_LAG) + 1)
    if not len(lags):
        return _prior(spans)
    seen = np.array([np.mean((gaps[lag:] - gaps[:-lag]) ** 2) for lag in lags])
    # The level is smoothed, so spans under half a year are not separate evidence.
    counts = (len(gaps) - 1) / np.maximum(lags, 6)
    ratios = (counts * seen / _prior(MONTH * lags) + PRIOR_SPANS) / (counts + PRIOR_SPANS)
    return np.asarray(_prior(spans) * np.interp(spans, MONTH * lags, ratios))


def _prior(spans: Floats) -> Floats:
    passing = -(PASSING**2) * np.expm1(-spans / SETTLING)
    return np.asarray(passing + WALK**2 * spans + (DRIFT * spans) ** 2)


def _years(days: list[datetime.date]) -> Floats:
    return np.asarray(np.array(days, "datetime64[D]").astype(float) / DAYS_PER_YEAR)
