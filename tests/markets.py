"""A simulated market whose true values are known, and the real data that may lie beside the checkout."""

import datetime
import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest

ROOT = Path(__file__).parents[1]
NOISE = 0.06
GROWTH = 0.08
START = datetime.date(2020, 1, 1)


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"{name} is not redistributed with the project")
    return path


def simulate(count, seed=0, first_id=1000, years=4, noise=NOISE):
    """Sales with a `truth` column: the price without its noise."""
    random = np.random.default_rng(seed)
    east, north = random.uniform(-5, 5, (2, count))
    area = np.round(np.exp(random.normal(4.6, 0.35, count)), 1)
    age = random.integers(0, 80, count)
    kind = random.choice(["house", "terrace", "bungalow"], count, p=[0.6, 0.3, 0.1])
    days = random.integers(0, 365 * years, count)
    truth = np.exp(
        8.9
        + 0.8 * np.log(area)
        - 0.003 * age
        - 0.12 * (kind == "terrace")
        + 0.25 * np.sin(east / 1.5) * np.cos(north / 2)
        + GROWTH * days / 365.25
    )
    return pl.DataFrame(
        {
            "parcel_id": [f"P{first_id + 7 * i}" for i in range(count)],
            "price": np.round(truth * np.exp(random.normal(0, noise, count))),
            "sale_date": [START + datetime.timedelta(int(day)) for day in days],
            "area": area,
            "bedrooms": np.clip(np.round(area / 35 + random.normal(0, 0.6, count)), 1, 8),
            "age": age,
            "kind": kind,
            "district": [
                f"D{int(x + 5) // 2}{int(y + 5) // 2}" for x, y in zip(east, north, strict=True)
            ],
            "latitude": np.round(48 + north / 111.2, 6),
            "longitude": np.round(11 + east / 74.4, 6),
            "truth": truth,
        }
    )


def suburb(count, seed=0, first_id=1000):
    """The same market, with attributes that go together, and a quality that no column shows."""
    homes, random = simulate(count, seed, first_id, noise=0.04), np.random.default_rng([seed, 1])
    size, east = np.log(homes["area"].to_numpy() / 100), 74.4 * (homes["longitude"].to_numpy() - 11)
    grade = np.clip(np.round(7 + 2 * size + 0.15 * east + random.normal(0, 0.9, count)), 3, 12)
    bathrooms = np.clip(np.round(1.7 + 1.5 * size + random.normal(0, 0.5, count)), 1, 5)
    lot = np.round(np.exp(8.8 + 0.6 * size + random.normal(0, 0.4, count)))
    waterfront = (random.random(count) < 0.03).astype(int)
    roof = random.choice(["tile", "slate", "thatch", "tin"], count, p=[0.7, 0.27, 0.02, 0.01])
    alley = random.choice(["", "paved", "gravel"], count, p=[0.8, 0.1, 0.1])
    gain = np.exp(
        0.07 * (grade - 7)
        + 0.04 * bathrooms
        + 0.12 * np.log(lot / 6600)
        + 0.4 * waterfront
        + 0.05 * (roof == "slate")
        - 0.3 * np.isin(roof, ["thatch", "tin"])
        - 0.1 * (alley != "")
    )
    quality = np.exp(random.normal(0, 0.06, count))
    return homes.drop("area", "age").with_columns(
        (pl.col("price") * gain * quality).round(),
        pl.col("truth") * gain,
        sqft_living=(homes["area"] * 10.764).round(),
        year_built=2020 - homes["age"],
        bathrooms=bathrooms,
        grade=grade,
        sqft_lot=lot,
        waterfront=waterfront,
        roof=roof,
        alley=pl.Series(alley).replace("", None),
    )


def coined(count, seed):
    """Distinct words that mean nothing."""
    syllables = [c + v for c in "bdfgklmprvz" for v in "aiu"]
    words = ["".join(three) + "x" for three in itertools.product(syllables, repeat=3)]
    return np.random.default_rng(seed).choice(words, count, replace=False)


def towns(count, seed=0):
    """Homes that only their addresses place. Every town has the same street names, at other prices."""
    land, random = np.random.default_rng(99), np.random.default_rng([seed, 2])
    of_town, of_street = land.normal(0, 0.3, 8), land.normal(0, 0.15, (8, 25))
    town, street, number = random.integers(0, [[8], [25], [400]], (3, count))
    floor = np.where(street < 5, random.integers(1, 20, count), 0)
    homes = simulate(count, seed)
    plain = np.exp(
        8.9
        + 0.8 * np.log(homes["area"].to_numpy())
        + of_town[town]
        + of_street[town, street]
        + 0.015 * floor
    )
    unit = (
        pl.when(pl.Series(floor) > 0)
        .then(pl.format(", Apt {}01", pl.Series(floor)))
        .otherwise(pl.lit(""))
    )
    return homes.select(
        "sale_date",
        "area",
        price=np.round(plain * np.exp(random.normal(0, NOISE, count))),
        truth=plain,
        town=np.char.title(coined(8, 1))[town],
        street=np.char.title(coined(25, 2))[street],
        number=number + 1,
    ).with_columns(address=pl.format("{} {} Road{}, {}", "number", "street", unit, "town"))


def described(homes, seed=0):
    """With remarks of 25 words, of which 'renovated' adds 15% and 'fixer' takes off 20%."""
    random, filler = np.random.default_rng([seed, 3]), coined(300, 3)
    good, bad = random.random((2, len(homes))) < [[0.3], [0.15]]
    remarks = [
        " ".join([*random.choice(filler, 25), *["renovated"] * int(up), *["fixer"] * int(down)])
        + "."
        for up, down in zip(good, bad, strict=True)
    ]
    gain = 1.15**good * 0.8**bad
    return homes.with_columns(
        (pl.col("price") * gain).round(), pl.col("truth") * gain, remarks=pl.Series(remarks)
    )


def unsold(homes):
    return homes.drop("price", "truth", strict=False)


def error(values, truth):
    return float(np.mean(np.abs(np.log(values["value"].to_numpy() / truth.to_numpy()))))


def coverage(values, prices):
    return ((values["low"] <= prices) & (prices <= values["high"])).mean()


def width(values):
    return (values["high"] / values["low"]).log().median()


def changes(values, others):
    """Each home's log value over the other."""
    return np.log(values["value"].to_numpy() / others["value"].to_numpy())
