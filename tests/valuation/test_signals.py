"""The compiled summary of a home's comparables, against plain numpy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from comparand.valuation.comparables.features import ATTRIBUTES, TIME
from comparand.valuation.comparables.kriging import NEIGHBOURS
from comparand.valuation.comparables.search import NEAREST
from comparand.valuation.correction.signals import FIRST_ATTRIBUTE, NAMES, SHARPNESS, summarise

NUMBERS, CATEGORIES, LEVELS = 3, 2, 4
COUNT = NUMBERS + CATEGORIES


def points(count, random):
    found = random.normal(size=(count, ATTRIBUTES + COUNT))
    found[:, ATTRIBUTES:] = random.integers(0, 2, (count, COUNT))
    found[:, -1] *= LEVELS + 2  # A rare level.
    return found.astype(np.float32)


def expected(home, sales, prices, weights, gaps, paid, unknown, effects, stakes):
    def attributes(rows):
        codes = np.minimum(rows[..., ATTRIBUTES + NUMBERS :], LEVELS - 1).astype(int)
        numbers = rows[..., ATTRIBUTES : ATTRIBUTES + NUMBERS]
        return np.concatenate([numbers, effects[np.arange(CATEGORIES), codes]], axis=-1)

    gaps, km = np.clip(gaps, -5, 5), np.linalg.norm(sales[:, :2] - home[:2], axis=1)
    apart = np.minimum(SHARPNESS * np.abs(sales - home)[:, ATTRIBUTES:], 1)
    mismatch = np.where(unknown, 1, apart) @ stakes
    twins = np.maximum(weights, 1e-4) * (1 - mismatch / 2) ** 16
    signals = {
        "distance": np.log(km[0] + 0.01),
        "reach": np.log(km[NEAREST - 1] + 0.01),
        "spread": np.sqrt(np.average(gaps**2, weights=np.abs(weights))),
        "trimmed": weights @ np.clip(gaps, -1, 1),
        "near gap": gaps[:NEAREST].mean(),
        "nearest gap": gaps[:6].sum(),
        "alike gap": gaps[NEAREST:].mean(),
        "focus": weights @ weights,
        "focus gap": np.average(gaps, weights=weights**2),
        "age": weights @ np.abs(min(home[TIME], 0) - sales[:, TIME]),
        "price": weights @ prices,
        "near price": prices[:NEAREST].mean(),
        "twins": np.log(twins.sum()),
        "twin gap": np.average(gaps, weights=twins),
        "twin mismatch": np.average(mismatch, weights=twins),
        "twin distance": np.log(np.average(np.sqrt(km), weights=twins) + 0.1),
        "twin pull": twins @ gaps / (twins.sum() + 0.03),
    }
    for name, power, enough in (("rough", 6, 0.03), ("exact", 48, 0.003)):
        shares, paid = np.maximum(weights, 1e-4) * (1 - mismatch / 2) ** power, np.clip(paid, -6, 6)
        signals[f"{name} price"] = np.average(paid, weights=shares)
        signals[f"{name} pull"] = shares @ paid / (shares.sum() + enough)
        signals[f"{name} spread"] = np.sqrt(np.cov(paid, aweights=shares, bias=True) + 0.01)
    theirs = weights @ attributes(sales)
    own = np.where(unknown, theirs, attributes(home))
    return np.r_[[signals[name] for name in NAMES], own, own - theirs]


@given(seed=st.integers(0, 999), found=st.integers(NEAREST + 1, NEIGHBOURS))
def test_every_signal_matches_its_definition(seed, found):
    random = np.random.default_rng(seed)

    def draw(*shape):
        return random.normal(size=shape).astype(np.float32)

    sales, homes, prices = points(90, random), points(3, random), draw(90)
    effects, stakes = draw(2, CATEGORIES, LEVELS), np.full(COUNT, 1 / COUNT, np.float32)
    neighbours = random.integers(0, 90, (3, NEIGHBOURS), np.int32)
    weights, gaps = (1 + draw(3, NEIGHBOURS)) / found, 3 * draw(3, NEIGHBOURS)
    neighbours[:, found:], weights[:, found:] = -1, 0
    paid = 3 * draw(3, NEIGHBOURS)
    folds, unknown = np.array([0, 1, 0], np.int32), random.random((3, COUNT)) < 0.2
    out = np.zeros((3, FIRST_ATTRIBUTE + 2 * COUNT), np.float32)

    summarise(
        sales,
        prices,
        NUMBERS,
        effects,
        stakes,
        homes,
        folds,
        neighbours,
        weights,
        gaps,
        paid,
        unknown,
        out,
    )

    for k, rows in enumerate(neighbours[:, :found]):
        seen = sales[rows], prices[rows], *(x[k, :found] for x in (weights, gaps, paid)), unknown[k]
        np.testing.assert_allclose(
            out[k], expected(homes[k], *seen, effects[folds[k]], stakes), rtol=1e-3, atol=1e-4
        )
