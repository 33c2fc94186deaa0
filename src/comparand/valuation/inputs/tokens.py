"""Descriptions and addresses as sets of tokens, each of which may have an effect on the price.

A token is held as a hash, so that a model keeps no word of any description.
"""

import zlib
from dataclasses import dataclass

import numpy as np
import polars as pl

from comparand.arrays import Ints
from comparand.compute import blocks
from comparand.reading.parsing import descriptions
from comparand.valuation.inputs.derived import Derived

WORDS, PLACE = "description", "address: places named"
FEWEST_USES = 3
"""A rarer word tells nothing, and is the likeliest to be someone's name."""
CHUNK = 8192
FAMILIES = 8
FAMILY_BITS = np.uint64(32)


@dataclass(frozen=True)
class Tokens:
    """Pairs of a home and one of its tokens."""

    count: int
    """Of the homes."""
    homes: Ints
    codes: Ints
    """A token's family, then its hash. The effects of one family have one variance."""

    @classmethod
    def of_hashes(cls, hashes: pl.Series) -> "Tokens":
        """From a list for each home."""
        homes = np.repeat(
            np.arange(len(hashes), dtype=np.int32), hashes.list.len().fill_null(0).to_numpy()
        )
        return cls(len(hashes), homes, hashes.explode().drop_nulls().cast(pl.UInt64).to_numpy())


def hashed(texts: pl.Series) -> pl.Series:
    distinct = texts.drop_nulls().unique()
    hashes = pl.Series([zlib.crc32(text.encode()) for text in distinct.to_list()], dtype=pl.UInt32)
    return texts.replace_strict(distinct, hashes, default=None, return_dtype=pl.UInt32)


def word_tokens(texts: pl.Series) -> tuple[Tokens, pl.Series]:
    """Also returns each pair's word."""
    words = descriptions.words(texts)
    flat = words.explode().drop_nulls()
    homes = np.repeat(np.arange(len(words)), words.list.len().fill_null(0).to_numpy())
    return Tokens(len(texts), homes, hashed(flat).cast(pl.UInt64).to_numpy()), flat


def common_words(texts: pl.Series) -> pl.Series:
    """Each description as a model stores it: the sorted hashes of its words, but for the rare ones."""
    if not texts.count():
        return pl.Series(dtype=pl.List(pl.UInt32)).clear(len(texts))

    def hashes(part: slice) -> pl.Series:
        return descriptions.words(texts[part]).list.eval(
            pl.element().map_batches(hashed, pl.UInt32, is_elementwise=True)
        )

    lists = pl.concat(map(hashes, blocks(len(texts), CHUNK)))
    counts = lists.explode().value_counts(name="uses")
    common = counts.filter(pl.col("uses") >= FEWEST_USES).to_series().implode()
    kept = lists.list.filter(pl.element().is_in(common)).list.sort()
    return pl.select(pl.when(kept.list.len() > 0).then(kept)).to_series()


def place_tokens(located: pl.DataFrame) -> Tokens:
    """The places that each address names, and their words. `located` is from the gazetteer."""
    name, district = pl.col("name"), pl.col("district").fill_null("")
    table = located.with_row_index("home").select(
        "home",
        district,
        "street",
        name=pl.concat_list("name", "street", pl.col("localities").fill_null([])),
    )
    places = table.explode("name").filter(name != district)
    words = places.with_columns(name.str.split(" ")).explode("name")
    local = pl.concat_str(name, district, separator="\t")
    families = [
        table.filter(district != "").select("home", token=district),
        places.filter(name.ne_missing(pl.col("street"))).select("home", token=local),
        places.filter(name == pl.col("street")).select("home", token=local),
        places.select("home", token=name),
        places.select(
            "home", token=pl.concat_str(name.str.extract(r"\S+", 0), district, separator="\t")
        ),
        table.select(
            "home", name=name.list.drop_nulls().list.head(2).list.join(","), district=district
        )
        .filter(name != "")
        .select("home", token=local),
        words.select("home", token=name),
        words.select("home", token=local),
    ]
    pairs = pl.concat(f.with_columns(family=k) for k, f in enumerate(families))
    pairs = pairs.unique(maintain_order=True)
    family, hashes = (
        c.cast(pl.UInt64).to_numpy() for c in (pairs["family"], hashed(pairs["token"]))
    )
    return Tokens(len(located), pairs["home"].to_numpy(), family << FAMILY_BITS | hashes)


def tokens_of(name: str, derived: Derived) -> Tokens:
    if name == PLACE and derived.addresses is not None:
        return place_tokens(derived.addresses)
    return word_tokens(derived.homes.facts["description"])[0]
