"""Sales altered at random, from which a fit learns what the sales themselves do not show."""

from dataclasses import replace

import numpy as np

from comparand.arrays import Flags, Ints
from comparand.valuation.inputs.encoding import Encoded, Encoder
from comparand.valuation.inputs.tokens import WORDS

# All by judgement, to be like the files and questions that users bring.
ALL_BUT_FEW = 0.45
"""The share of the sales that lose every attribute. The others lose from none to all, evenly."""
AREA_LOST, PLACE_LOST = 0.3, 0.3
"""Users mostly have these, so they are lost less often."""
LONGEST_STEP = 1.2
"""In standard deviations."""


def with_fewer_facts(
    sales: Encoded, encoder: Encoder, texts: list[str], random: np.random.Generator
) -> Encoded:
    shares = random.random((len(sales), 1)) / (1 - ALL_BUT_FEW)
    unknown = random.random(sales.unknown.shape) < shares
    if encoder.area is not None:
        unknown[:, encoder.area] &= random.random(len(sales)) < AREA_LOST
    unplaced = random.random(len(sales)) < PLACE_LOST
    if encoder.place is not None:
        unknown[:, encoder.place] = unplaced
    return _forget(
        sales, encoder, texts, unknown, unplaced, random.random(len(sales)) < shares[:, 0]
    )


def without_place(
    sales: Encoded, encoder: Encoder, texts: list[str], random: np.random.Generator
) -> Encoded:
    """Without coordinates. Half also lose the categories that would stand in for them."""
    unknown, count = np.zeros(sales.unknown.shape, bool), len(encoder.numbers)
    loses_all = random.random(len(sales)) < 0.5
    for column, category in enumerate(encoder.categories, count):
        unknown[:, column] = loses_all & category.tells_place(encoder.extent)
    if encoder.place is not None:
        unknown[:, encoder.place] = True
    unplaced = np.ones(len(sales), bool)
    return _forget(sales, encoder, texts, unknown, unplaced, undescribed=~unplaced)


def _forget(
    sales: Encoded,
    encoder: Encoder,
    texts: list[str],
    unknown: Flags,
    unplaced: Flags,
    undescribed: Flags,
) -> Encoded:
    fewer = encoder.forget(sales, _by_source(unknown, encoder), unplaced)
    effects, no_address = sales.text_effects.copy(), encoder.lack_address(fewer)
    for column, name in enumerate(texts):
        effects[undescribed if name == WORDS else no_address, column] = np.nan
    return replace(fewer, text_effects=effects, novelty=sales.novelty * ~no_address[:, None])


def _by_source(unknown: Flags, encoder: Encoder) -> Flags:
    """What is derived from one column is known or not as that column is, or as the place that it gives."""
    names, leaders = encoder.names, dict[str, int]()
    for name, source in reversed(encoder.sources.items()):
        if name in names:
            leaders[source] = names.index(source if source in names else name)
    if encoder.place is not None and names[encoder.place] in encoder.sources:
        leaders[encoder.sources[names[encoder.place]]] = encoder.place
    return unknown[:, [leaders.get(encoder.sources.get(n, ""), k) for k, n in enumerate(names)]]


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
