"""What the comparables say about a home, as features for the correction."""

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.compute import compiled
from comparand.valuation.comparables.features import ATTRIBUTES, TIME
from comparand.valuation.comparables.search import NEAREST

# A gap is a comparable's residual less their weighted mean, over the kriging deviation.
(
    DISTANCE,  # log kilometres to the nearest sale
    REACH,  # and to the last of the near ones
    SPREAD,  # the weighted scatter of the residuals
    TRIMMED,  # the weighted mean gap with outliers held back
    NEAR_GAP,
    NEAREST_GAP,
    ALIKE_GAP,
    FOCUS,  # the sum of the squared weights
    FOCUS_GAP,  # the mean gap under those
    AGE,  # the weighted years to the sales
    PRICE,  # the weighted mean price, less the index
    NEAR_PRICE,
    TWINS,  # the weight of the sales whose attributes are the very same, or nearly all so
    TWIN_GAP,
    TWIN_MISMATCH,
    TWIN_DISTANCE,
    TWIN_PULL,  # that gap, where the twins weigh enough to count
    ROUGH_PRICE,  # rough twins' prices as paid, less the estimate: their mean, pull and spread
    ROUGH_PULL,
    ROUGH_SPREAD,
    EXACT_PRICE,  # and exact twins', since one flat listed twice, or its like, has the very same price
    EXACT_PULL,
    EXACT_SPREAD,
    FIRST_ATTRIBUTE,
) = range(24)
NAMES = (
    *("distance", "reach", "spread", "trimmed", "near gap", "nearest gap", "alike gap"),
    *("focus", "focus gap", "age", "price", "near price"),
    *("twins", "twin gap", "twin mismatch", "twin distance", "twin pull"),
    *(f"{twins} {part}" for twins in ("rough", "exact") for part in ("price", "pull", "spread")),
)
SHARPNESS = 30
"""Attributes count as different from one over this many standard deviations apart. By trial."""


@compiled
def summarise(
    sales: Floats,
    deflated: Floats,
    numbers: int,
    level_effects: Floats,
    stakes: Floats,
    homes: Floats,
    folds: Ints,
    neighbours: Ints,
    weights: Floats,
    gaps: Floats,
    price_gaps: Floats,
    unknown: Flags,
    out: Floats,
) -> None:
    """Fill `out`, which starts at zero. From FIRST_ATTRIBUTE on come the home's
    attributes, then each one's lead over the comparables' weighted mean.

    sales and homes (row, kernel feature); deflated log prices (sale); level_effects (fold,
    category, level); neighbours, weights and both gaps (home, neighbour); unknown (home, attribute).
    An attribute that is not known takes the comparables' weighted mean, and so has no lead.
    `stakes`, which sum to one, weigh the attributes in telling a twin.
    """
    count = numbers + level_effects.shape[1]
    rare = level_effects.shape[2] - 1
    for home in range(len(homes)):
        table, row = level_effects[folds[home]], out[home]
        point, found, shares = homes[home], neighbours[home], weights[home]
        attributes, leads = row[FIRST_ATTRIBUTE:], row[FIRST_ATTRIBUTE + count :]
        for k in range(numbers):
            attributes[k] = leads[k] = point[ATTRIBUTES + k]
        for k in range(len(table)):
            level = min(int(point[ATTRIBUTES + numbers + k]), rare)
            attributes[numbers + k] = leads[numbers + k] = table[k, level]
        mass = 1e-9
        for slot in range(len(found)):
            mass += abs(shares[slot])
        near = alike = 1e-9
        rough = exact = np.float64(1e-30)
        for slot in range(len(found)):
            if found[slot] < 0:
                continue
            sale, weight, price = sales[found[slot]], shares[slot], deflated[found[slot]]
            gap = min(max(gaps[home, slot], -5.0), 5.0)
            since = min(point[TIME], 0) - sale[TIME]
            row[SPREAD] += abs(weight) * gap * gap / mass
            row[TRIMMED] += weight * min(max(gap, -1.0), 1.0)
            row[PRICE] += weight * price
            row[AGE] += weight * abs(since)
            row[FOCUS] += weight * weight
            row[FOCUS_GAP] += weight * weight * gap
            mismatch = np.float32(0)
            for k in range(count):
                apart = SHARPNESS * abs(sale[ATTRIBUTES + k] - point[ATTRIBUTES + k])
                mismatch += stakes[k] * (
                    np.float32(1) if unknown[home, k] else min(apart, np.float32(1))
                )
            likeness, least = 1 - mismatch / 2, max(weight, 1e-4)
            twin, paid = least * likeness**16, min(max(price_gaps[home, slot], -6.0), 6.0)
            roughly, exactly = least * likeness**6, least * likeness**48
            rough, exact = rough + roughly, exact + exactly
            for column, share in ((ROUGH_PRICE, roughly), (EXACT_PRICE, exactly)):
                row[column] += share * paid
                row[column + 2] += share * paid * paid
            east, north = point[0] - sale[0], point[1] - sale[1]
            row[TWINS] += twin
            row[TWIN_GAP] += twin * gap
            row[TWIN_MISMATCH] += twin * mismatch
            row[TWIN_DISTANCE] += twin * np.sqrt(np.sqrt(east * east + north * north))
            for k in range(numbers):
                leads[k] -= weight * sale[ATTRIBUTES + k]
            for k in range(len(table)):
                level = min(int(sale[ATTRIBUTES + numbers + k]), rare)
                leads[numbers + k] -= weight * table[k, level]
            if slot < NEAREST:
                near += 1
                row[NEAR_GAP] += gap
                row[NEAREST_GAP] += gap if slot < 6 else 0
                row[NEAR_PRICE] += price
            else:
                alike += 1
                row[ALIKE_GAP] += gap
        for k in range(count):
            if unknown[home, k]:
                attributes[k], leads[k] = attributes[k] - leads[k], 0
        row[SPREAD] = np.sqrt(row[SPREAD])
        row[FOCUS_GAP] /= row[FOCUS] + 1e-9
        for column, total, enough in ((ROUGH_PRICE, rough, 0.03), (EXACT_PRICE, exact, 0.003)):
            mean = row[column] / total
            row[column], row[column + 1] = mean, row[column] / (total + enough)
            row[column + 2] = np.sqrt(max(row[column + 2] / total - mean * mean, 0.0) + 0.01)
        row[TWIN_PULL] = row[TWIN_GAP] / (row[TWINS] + 0.03)
        for column in (TWIN_GAP, TWIN_MISMATCH, TWIN_DISTANCE):
            row[column] /= row[TWINS] + 1e-12
        row[TWINS] = np.log(row[TWINS] + 1e-12)
        row[TWIN_DISTANCE] = np.log(row[TWIN_DISTANCE] + 0.1)
        row[NEAR_GAP] /= near
        row[NEAR_PRICE] /= near
        row[ALIKE_GAP] /= alike
        for column, slot in ((DISTANCE, 0), (REACH, NEAREST - 1)):
            sale = sales[max(found[slot], 0)]
            east, north = point[0] - sale[0], point[1] - sale[1]
            row[column] = np.log(min(np.sqrt(east * east + north * north), 2e4) + 0.01)
