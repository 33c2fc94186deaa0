"""Which codes mark a row as no sale at market: by their words, or by how far their prices stray."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats
from comparand.decisions import Decision
from comparand.layout import Column
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.conditions import BLANK, Condition
from comparand.reading.inference.evidence import Evidence
from comparand.reading.inference.pilot import SAMPLE_SIZE, Pilot, deviation
from comparand.reading.parsing import numbers
from comparand.reading.parsing.labels import label_key, tally
from comparand.reading.vocabulary import label_concepts
from comparand.text import listing

# All by judgement.
MOST_CODES = 80
MOST_UNNAMED_CODES = 8
FEWEST_SALES = 5
FEWEST_TO_COMPARE = 10
BAND = 1.3
"""In the best code's standard deviations: four of its prices in five lie this near their estimates."""
WIDE_BAND = 2.0
"""For a column that is no verdict, whose codes may only mark homes of an unusual kind."""
USUAL_STRAYS = 0.2
STRAYS = 0.5
"""A code is rejected when this share of its prices lie outside that band, and chance is ruled out."""
FAR_BELOW = -0.3
_SAYS_LITTLE = frozenset({"type", "code", "id", "sale", "status"})
_NEGATION = re.compile(r"(not|non)\b")


def is_about_the_sale(header: str) -> bool:
    return any(
        m.matches(header) for m in (vocabulary.SALE_KIND, vocabulary.STATUS, vocabulary.REMARKS)
    )


def by_words(evidence: Evidence, settled: set[str]) -> Iterator[Decision]:
    for column in evidence.spare:
        if column.header in settled or column.part:
            continue
        if vocabulary.INVALIDITY.matches(column.header):
            yield from _marked_invalid(evidence, column)
        elif vocabulary.SHARE.matches(column.header):
            yield from _part_shares(evidence, column)
        elif column.kind == "text" and _holds_currencies(evidence, column):
            yield from _other_currencies(evidence, column)
        elif evidence.levels(column) <= MOST_CODES and _is_of_the_sale(evidence, column):
            counts = dict(sorted(tally(evidence.labels(column))))
            rejected = _rejected_words(column.header, list(counts))
            share = sum(counts[label] for label in rejected) / len(evidence.table)
            # A file of nothing but foreclosures was surely meant to be one.
            if rejected and (share < 1 or vocabulary.VALIDITY.matches(column.header)):
                yield _decision(column, "!=", rejected, "the labels say so", 0.1, share)
            elif vocabulary.STATUS.matches(column.header):
                yield from _never_dated(evidence, column)


def _part_shares(evidence: Evidence, column: Column) -> Iterator[Decision]:
    """A flat's share of its land is never the whole, so most rows must be."""
    labels = evidence.labels(column)
    keys = {label: label_key(label.rstrip(" %")) for label in labels.drop_nulls().unique().sort()}
    whole = [label for label, key in keys.items() if key in (None, "0", "1", "100", "1/1")]
    share = int((~labels.is_in(whole)).sum()) / len(labels)
    if 0 < share < 0.4:
        yield _decision(
            column, "=", [BLANK, *whole], "the others are sales of a part share", 0.2, share
        )


def _holds_currencies(evidence: Evidence, column: Column) -> bool:
    if not 1 < evidence.levels(column) <= MOST_UNNAMED_CODES:
        return False
    labels = [label.lower() for label in evidence.sample[column.name].unique() if label]
    is_short = all(len(label) <= 4 for label in labels)
    return is_short and any(re.fullmatch(numbers.CURRENCY, label) for label in labels)


def _other_currencies(evidence: Evidence, column: Column) -> Iterator[Decision]:
    counts = tally(evidence.labels(column))
    if share := sum(count for _, count in counts[:-1]) / len(evidence.table):
        reason = "the others are in another currency"
        yield _decision(column, "=", [counts[-1][0], BLANK], reason, 0.3, share)


def _never_dated(evidence: Evidence, column: Column) -> Iterator[Decision]:
    """A status that never has a date of sale, where another always does, is that of a listing."""
    rows = evidence.facts.select(label=evidence.labels(column), dated=pl.col("date").is_not_null())
    shares = rows.drop_nulls().group_by("label").agg(pl.mean("dated"), pl.len()).sort("label")
    never = shares.filter(pl.col("dated") == 0, pl.col("len") >= FEWEST_SALES)
    if len(never) and (shares["dated"] > 0.9).any():
        share = int(never["len"].sum()) / len(rows)
        yield _decision(
            column, "!=", never["label"].to_list(), "they never have a date of sale", 0.3, share
        )


def _is_of_the_sale(evidence: Evidence, column: Column) -> bool:
    header = column.header
    if vocabulary.VALIDITY.matches(header):
        return True
    if column.kind != "text":
        return False
    if is_about_the_sale(header):
        return True
    labels = evidence.sample[column.name].drop_nulls()
    common = tally(labels)[-3:]

    def share(concepts: set[str]) -> float:
        said = sum(count for label, count in common if concepts & label_concepts(label))
        return said / max(len(labels), 1)

    if vocabulary.concepts(header) <= _SAYS_LITTLE and share({"sale"}) > 0.2:
        return True
    return share({"sale", "unsold", "not_a_sale"}) > 0.8 and share({"sale", "unsold"}) > 0


def _rejected_words(header: str, labels: list[str]) -> list[str]:
    meanings = {label: label_concepts(label) for label in labels}
    found = frozenset().union(*meanings.values())
    is_verdict = vocabulary.VALIDITY.matches(header)
    # Among many codes, 0 is as often the good one.
    is_switch = set(map(label_key, labels)) <= {"0", "1", None}

    def is_rejected(label: str) -> bool:
        own, key = meanings[label], label_key(label) or ""
        says_no = numbers.WORDS.get(key) == 0 or "invalid" in own or _NEGATION.match(key)
        return bool(
            "not_market" in own
            or (is_verdict and (says_no or (is_switch and key == "0")))
            or ("unsold" in own and "sale" in found)
            or ("not_a_sale" in own and "sale" not in own and found & {"sale", "unsold"})
        )

    return list(filter(is_rejected, labels))


def _marked_invalid(evidence: Evidence, column: Column) -> Iterator[Decision]:
    """Under a header such as 'cancelled on', anything but a blank or a no rejects the sale."""
    labels = evidence.labels(column)
    seen = labels.drop_nulls().unique().sort()
    keys = {label: label_key(label) for label in seen}
    clear = [
        label for label, key in keys.items() if key == "0" or numbers.WORDS.get(key or "") == 0
    ]
    unmarked = [label for label, key in keys.items() if key is None] + clear
    share = int((~labels.is_in(unmarked)).sum()) / len(labels)
    if 0 < share < 0.8:
        yield _decision(
            column, "=", [BLANK, *clear], "its header says what an entry means", 0.1, share
        )


def by_prices(
    evidence: Evidence, column: Column, judged: Flags, is_nominal: Flags, pilot: Callable[[], Pilot]
) -> Iterator[Decision]:
    """For codes whose words say too little. `judged` are the priced homes that nothing else rejects."""
    header = column.header
    is_verdict = vocabulary.VALIDITY.matches(header)
    is_named = is_verdict or vocabulary.SALE_KIND.matches(header)
    is_open = vocabulary.concepts(header) <= _SAYS_LITTLE
    if column.part or column.kind not in ("text", "number") or not (is_named or is_open):
        return
    if not 1 < (levels := evidence.levels(column)) <= MOST_CODES:
        return
    if is_named or _is_of_the_sale(evidence, column):
        rows = np.flatnonzero(judged)
        rows = rows[:: 1 + len(rows) // (4 * SAMPLE_SIZE)]
        codes = evidence.labels(column).gather(rows).fill_null(BLANK)
        if codes.n_unique() > 1:
            real, residuals = rows[~is_nominal[rows]], np.full(len(rows), -np.inf)
            residuals[~is_nominal[rows]] = pilot().residuals(
                evidence.table[real], evidence.facts[real]
            )
            yield from _straying(column, codes.to_numpy(), residuals, is_verdict)
    elif levels <= MOST_UNNAMED_CODES:
        yield from _unnamed(evidence, column, pilot)


def _straying(
    column: Column, codes: np.ndarray, residuals: Floats, is_verdict: bool
) -> Iterator[Decision]:
    groups = {str(code): residuals[codes == code] for code in np.unique(codes)}
    large = {
        code: np.clip(group, -3, 3)
        for code, group in groups.items()
        if len(group) >= max(FEWEST_TO_COMPARE, len(codes) / 10) and -1 < np.median(group) < 0.7
    }
    if not large:
        return
    # Forced sales can be as regular as market ones, so of the regular codes the dearest is the best.
    scatter = {code: deviation(group) for code, group in large.items()}
    regular = [code for code in large if scatter[code] <= 1.3 * min(scatter.values())]
    best = max(regular, key=lambda code: np.median(large[code]))
    centre, reach = (
        np.median(large[best]),
        max((BAND if is_verdict else WIDE_BAND) * scatter[best], 0.1),
    )
    rejected, untold = [], []
    for code, group in groups.items():
        strays = np.mean(np.abs(group - centre) > reach)
        error = np.sqrt(USUAL_STRAYS * (1 - USUAL_STRAYS) / len(group))
        # New homes sell above the rest and are none the worse for it, unless the header is a verdict.
        is_off = is_verdict or np.median(group) < centre + reach
        if len(group) < (FEWEST_SALES if is_verdict else FEWEST_TO_COMPARE):
            untold.append(code)
        elif (
            is_off and strays > max(STRAYS, USUAL_STRAYS + 3 * error) and not _is_vouched_for(code)
        ):
            rejected.append(code)
    if not rejected:
        return
    reason = f"their prices stray far more from the attributes than those of {best!r}"
    if is_verdict:
        # An assessor has many codes for what is wrong with a sale, and most are too rare to judge.
        accepted = [
            c for c in groups if c not in rejected and (c not in untold or _is_vouched_for(c))
        ]
        share = float(np.mean(~np.isin(codes, accepted)))
        yield _decision(
            column, "=", accepted, reason.replace("their", "the other codes'"), 0.5, share
        )
    else:
        yield _decision(
            column, "!=", rejected, reason, 0.5, float(np.mean(np.isin(codes, rejected)))
        )


def _is_vouched_for(code: str) -> bool:
    return (
        bool(label_concepts(code) & {"valid", "sale"})
        or numbers.WORDS.get(label_key(code) or "") == 1
    )


def _unnamed(evidence: Evidence, column: Column, pilot: Callable[[], Pilot]) -> Iterator[Decision]:
    """With no header to go by, a code must differ from an attribute such as poor repair in every way:

    its prices are far lower and far more scattered, while its homes are like all the others.
    """
    labels = evidence.sample[column.name]
    if not 0.6 <= labels.alias("code").value_counts()["count"].to_numpy().max() / len(labels) < 1:
        return
    prices = (
        evidence.sample_rates.to_frame()
        .group_by(labels.alias("code"))
        .agg(pl.median("price"), pl.len())
    )
    medians = (
        prices.filter(pl.col("len") >= 2 * FEWEST_TO_COMPARE).sort("len")["price"].drop_nulls()
    )
    if medians.is_empty() or not (medians < medians[-1] * np.exp(2 / 3 * FAR_BELOW)).any():
        return
    model = pilot()
    if column.name not in model.own_effects:
        return
    codes = evidence.labels(column).fill_null(BLANK).gather(model.rows).to_numpy()
    residuals = model.own_residuals + model.own_effects[column.name]
    expected = model.expected - model.own_effects[column.name]
    names, counts = np.unique(codes, return_counts=True)
    usual, rejected = codes == names[counts.argmax()], []
    for code in names[counts >= 2 * FEWEST_TO_COMPARE]:
        own = codes == code
        offset, likeness = (np.median(x[own]) - np.median(x[usual]) for x in (residuals, expected))
        is_scattered = deviation(residuals[own]) > 2 * deviation(residuals[usual])
        if offset < FAR_BELOW and is_scattered and abs(likeness) < -offset / 3 and code != BLANK:
            rejected.append(str(code))
    if rejected:
        reason = "their prices are far lower and more scattered, though the homes are like the rest"
        yield _decision(
            column, "!=", rejected, reason, 0.8, float(np.mean(np.isin(codes, rejected)))
        )


def _decision(
    column: Column, sign: str, labels: list[str], reason: str, doubt: float, share: float
) -> Decision:
    shown = listing([label if label == BLANK else repr(label) for label in labels], 3, "or")
    subject = f"whose {column.header!r} is {shown}"
    claim = (
        f"Only rows {subject} are market sales"
        if sign == "="
        else f"Rows {subject} are not market sales"
    )
    condition = str(Condition(column.header, sign, tuple(labels)))
    return Decision("valid", condition, claim, reason, doubt, min(1, 5 * share), option("valid"))
