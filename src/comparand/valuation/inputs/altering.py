"""Sales altered at random, from which a fit learns what the sales themselves do not show."""

from dataclasses import replace

import numpy as np

from comparand.arrays import Ints
from comparand.valuation.inputs.encoding import Encoded, Encoder

# All by judgement, to be like the files and questions that users bring.
ALL_BUT_FEW = 0.45
"""The share of the sales that lose every attribute. The others lose from none to all, evenly."""
AREA_LOST, PLACE_LOST = 0.3, 0.3
"""Users mostly have these, so they are lost less often."""
LONGEST_STEP = 1.2
"""In standard deviations."""


def with_fewer_facts(sales: Encoded, encoder: Encoder, random: np.random.Generator) -> Encoded:
    shares = random.random((len(sales), 1)) / (1 - ALL_BUT_FEW)
    unknown = random.random(sales.unknown.shape) < shares
    if encoder.area is not None:
        unknown[:, encoder.area] &= random.random(len(sales)) < AREA_LOST
    unplaced = random.random(len(sales)) < PLACE_LOST
    if encoder.place is not None:
        unknown[:, encoder.place] = unplaced
    return encoder.forget(sales, unknown, unplaced)


def without_place(sales: Encoded, encoder: Encoder, random: np.random.Generator) -> Encoded:
    """Without coordinates. Half also lose the categories that would stand in for them."""
    unknown, count = np.zeros(sales.unknown.shape, bool), len(encoder.numbers)
    loses_all = random.random(len(sales)) < 0.5
    for column, category in enumerate(encoder.categories, count):
        unknown[:, column] = loses_all & category.tells_place(encoder.extent)
    if encoder.place is not None:
        unknown[:, encoder.place] = True
    return encoder.forget(sales, unknown, np.ones(len(sales), bool))


def with_one_change(sales: Encoded, attributes: Ints, random: np.random.Generator) -> Encoded:
    """In each sale, its entry of `attributes` takes a nearby value that other sales have."""
    numbers, codes = sales.numbers.copy(), sales.codes.copy()
    for attribute in np.unique(attributes):
        rows, category = np.flatnonzero(attributes == attribute), attribute - numbers.shape[1]
        if category >= 0:
            codes[rows, category] = random.choice(sales.codes[:, category], len(rows))
        elif len(seen := np.unique(sales.numbers[~sales.missing[:, attribute], attribute])):
            steps = random.uniform(-LONGEST_STEP, LONGEST_STEP, len(rows))
            places = np.searchsorted(seen, numbers[rows, attribute] + steps) - (steps < 0)
            numbers[rows, attribute] = seen[np.clip(places, 0, len(seen) - 1)]
    return replace(sales, numbers=numbers, codes=codes)
