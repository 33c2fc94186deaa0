"""Which column identifies a home. It is nearly unique, and its repeats agree on size."""

import polars as pl

from comparand.decisions import Decision
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.inference.candidates import Candidates
from comparand.reading.screening.identity import is_mangled, repeats_that_differ

FEWEST_REPEATS = 5
FEWEST_HOMES = 10
"""Fewer labels than this, each of several rows, name groups and not homes."""


def find_id(candidates: Candidates) -> Decision | None:
    free = [name for name in candidates.free("number", "text") if not candidates.columns[name].part]
    scores = {}
    for name, prior in candidates.priors("id", free).items():
        labels = candidates.profile.sample(candidates.columns[name].header)
        distinct = labels.n_unique() / max(len(labels), 1)
        if labels.n_unique() < min(len(labels) / 2, FEWEST_HOMES) and not is_mangled(labels).any():
            continue
        # A word such as 'number' alone needs values that leave no doubt.
        if (
            distinct > (0.1 if prior > 1.5 else 0.5 if prior > 1 else 0.95)
            or is_mangled(labels).any()
        ):
            filled = candidates.values(name).count() / len(candidates.values(name))
            if prior > 1 or (filled > 0.95 and not labels.str.contains(r"\.\d*[1-9]$").any()):
                scores[name] = prior + distinct + filled - _disagreement(candidates, name)[1] / 2
    # Two ids that pick out the same homes are no ambiguity, and the first will do.
    if scores:
        return _id(
            max(scores, key=scores.__getitem__), "its header says so, and it seldom repeats", 0
        )
    for name in free:
        if not vocabulary.is_understood(name) and _looks_like_ids(candidates, name):
            repeats, disagreement = _disagreement(candidates, name)
            if repeats >= FEWEST_REPEATS and disagreement < 0.1:
                return _id(name, "it seldom repeats, and its repeats have the same area", 0.3)
    return None


def _id(name: str, reason: str, doubt: float) -> Decision:
    return Decision("id", name, f"The id is {name!r}", reason, doubt, 0.2, option("id"))


def _looks_like_ids(candidates: Candidates, name: str) -> bool:
    labels = candidates.profile.sample(candidates.columns[name].header)
    if labels.is_empty():
        return False
    widths = labels.str.len_chars()
    is_code = labels.str.contains(r"^[a-z]{0,4}\d[\da-z/-]{4,}$") & (widths == widths.median())
    is_round = labels.str.ends_with("00").sum() > 0.9 * len(labels)
    return (
        labels.n_unique() > 0.7 * len(labels)
        and is_code.sum() > 0.95 * len(labels)
        and not is_round
    )


def _disagreement(candidates: Candidates, name: str) -> tuple[int, float]:
    if not (area := candidates.roles.get("area")):
        return 0, 0.0
    return repeats_that_differ(candidates.values(name), candidates.values(area))


def ids_name_buildings(facts: pl.DataFrame) -> bool:
    """A land parcel's number is shared by its flats, which differ in size and are sold apart."""
    sample = facts.head(50_000).select("id", "date", "price", "area").drop_nulls(["id", "area"])
    sample = sample.filter(~is_mangled(sample["id"]) & pl.col("id").is_duplicated())
    sales = sample.group_by("id", "date", "price").agg(pl.max("area"))
    repeats, differing = repeats_that_differ(sales["id"], sales["area"])
    return repeats >= 2 * FEWEST_REPEATS and differing > 0.5
