"""Refusing a homes file in which a weighty column, as a whole, is not the sales' measure.

Each cell of such a column can look fine: a 1 that means no, or a lot in square metres. The column is
judged beside the sales nearest to the homes, so that a file of farms is not taken for a mistake.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from comparand.arrays import Floats, Ints
from comparand.errors import ComparandError
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.reasons import Repair
from comparand.results import figure
from comparand.sales import Homes
from comparand.text import listing
from comparand.valuation.additive.effects import WEIGHTY
from comparand.valuation.comparables.regression_kriging import RegressionKriging
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.checks import Checked, check_cells
from comparand.valuation.inputs.derived import Deriver
from comparand.valuation.inputs.encoding import Encoder
from comparand.valuation.inputs.parcels import ParcelIndex

# All by judgement.
FEWEST_HOMES, MOST_HOMES = 5, 200
"""Fewer say nothing of their column, and more add nothing."""
OTHER_SCALE = 5.0
"""Medians this many times apart are in different units. A square metre is 10.8 square feet."""
FEWEST_ONES, RARE = 20, 0.05
"""So many homes cannot all have what so small a share of their neighbours has."""
FEW_LEVELS = 30


def check_columns(
    homes: Homes,
    deriver: Deriver,
    encoder: Encoder,
    kriging: RegressionKriging,
    sales: pl.DataFrame,
    index: ParcelIndex,
) -> None:
    """`sales` has the sales' attributes as they were read."""
    rows = np.flatnonzero(homes.facts["refusal"].is_null())
    if len(rows) < FEWEST_HOMES:
        return
    few = homes.take(rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_HOMES)).astype(int)])
    derived = deriver.derive(few, np.zeros(len(few)))
    few = derived.homes
    checked, position = check_cells(few, encoder, as_is=False), encoder.positions(few)
    placed = position[~np.isnan(position).any(axis=1)] if position.any() else position[:0]
    nearby: Ints = np.arange(len(sales))[:: 1 + len(sales) // 2000]
    if 2 * len(placed) > len(few):
        nearby = kriging.comparables.search.nearest(placed)

    def is_borne_out(column: int) -> bool:
        """Whether the homes that have sold have the numbers that they had then."""
        parcels = index.find(derived, encoder.as_written(checked.given))
        rows = np.flatnonzero(np.isin(index.parcels, parcels))
        sold = set(zip(index.parcels[rows], sales[encoder.names[column]].gather(rows), strict=True))
        pairs = zip(parcels, checked.given.values[:, column], strict=True)
        agree = [pair in sold for pair in pairs if pair[0] >= 0]
        return bool(2 * sum(agree) > len(agree) >= FEWEST_HOMES / 2)

    doubts = _of_numbers(homes, few, checked, encoder, kriging, sales, nearby)
    faults = [
        *(fault for column, fault in doubts if not is_borne_out(column)),
        *_of_labels(few, checked, encoder, kriging.additive.importance),
    ]
    if faults:
        raise ComparandError(
            f"In {homes.source}, {'; '.join(faults)}. That cannot be the same measure. Convert or "
            "recode it, name its unit in its header, or leave it out. "
            f"If it is right, use {option('as_is', True)}."
        )


def _of_numbers(
    homes: Homes,
    few: Homes,
    checked: Checked,
    encoder: Encoder,
    kriging: RegressionKriging,
    sales: pl.DataFrame,
    nearby: Ints,
) -> Iterator[tuple[int, str]]:
    additive = kriging.additive
    for column, number in enumerate(encoder.numbers):
        if encoder.is_derived[column]:
            continue
        is_weighty = additive.importance[column] > WEIGHTY or column == encoder.area
        name, given = repr(number.name), checked.given.values[:, column]
        real = ~np.isnan(given) & ~checked.coded[:, column]
        if real.sum() < FEWEST_HOMES:
            words = homes.repairs.filter(reason=Repair.UNREADABLE.value, column=number.name)[
                "value"
            ]
            if is_weighty and len(words) >= max(FEWEST_HOMES, len(homes) / 2):
                yield (
                    column,
                    f"{name} holds text such as {words[0]!r}, but in the sales it is a number",
                )
            continue
        ours, theirs = given[real], sales[number.name].to_numpy()[nearby]
        theirs = theirs[~np.isnan(theirs)]
        if number.is_flag:
            whole = homes.table[number.name]
            is_rare = len(ours) >= FEWEST_ONES and len(theirs) and theirs.mean() < RARE
            if whole.min() != 1 or not ((whole == 2).any() or is_rare):
                continue
            pair, told = [0.0, 1.0], "1 or 2" if (whole == 2).any() else "1 in every row"
            fault = (
                f"{name} is {told}, but in the sales it is {'mostly 0' if is_rare else '0 or 1'}"
            )
        else:
            is_far = checked.unusable[real, column].mean() > 0.5
            if not is_far:
                # A code has no scale, and the homes may all be of one district.
                if vocabulary.NUMBERED.matches(number.name):
                    continue
                ours, theirs = ours[ours > 0], theirs[theirs > 0]
            if min(len(ours), len(theirs)) < FEWEST_HOMES or not (
                is_far or _is_scaled(ours, theirs)
            ):
                continue
            pair = [float(np.median(side)) for side in (ours, theirs)]
            fault = (
                f"{name} is typically {figure(pair[0])}, but in the sales it is {figure(pair[1])}"
            )
        effects = additive.curves[column].at(
            number.scores(np.array(pair, float)), np.full(2, ALL_FOLDS)
        )
        if is_weighty or np.ptp(effects) > WEIGHTY:
            yield column, fault


def _is_scaled(ours: Floats, theirs: Floats) -> bool:
    middle = np.sort(ours)[len(ours) // 2]
    low, usual, high = np.sort(theirs)[np.array([1, 10, 19]) * len(theirs) // 20]
    return bool(not min(low, usual / OTHER_SCALE) <= middle <= max(high, usual * OTHER_SCALE))


def _of_labels(few: Homes, checked: Checked, encoder: Encoder, importance: Floats) -> Iterator[str]:
    for column, category in enumerate(encoder.categories, len(encoder.numbers)):
        unseen = checked.unusable[:, column]
        is_foreign = unseen.sum() >= FEWEST_HOMES and (unseen | checked.blank[:, column]).all()
        if is_foreign and importance[column] > WEIGHTY and len(category.levels) <= FEW_LEVELS:
            labels = few.table[category.name].drop_nulls().unique(maintain_order=True)
            ours, theirs = (
                listing([repr(x) for x in side if x], 3) for side in (labels, category.levels)
            )
            if len(labels) > 1:
                yield f"{category.name!r} holds {ours}, but in the sales it holds {theirs}"
