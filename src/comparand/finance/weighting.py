"""The weights and anchors that the user asked for."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.errors import ComparandError
from comparand.finance import fuzzy
from comparand.finance.fuzzy import ANCHORS
from comparand.messages import option
from comparand.options import TableReading, weights_of
from comparand.reading import Source
from comparand.reading.headers import require
from comparand.reading.parsing import numbers
from comparand.reading.tables import Sheet

Anchors = Mapping[str, Sequence[float]] | Sequence[str]


def anchors_of(given: Anchors) -> dict[str, tuple[float, ...]]:
    """The usual anchors, less those given as in current=0.8,1.1,1.4,1.7,2."""
    entries = [given] if isinstance(given, str) else given
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else ((e.partition("=")[0], e.partition("=")[2].split(",")) for e in entries)
    )
    anchors = dict(ANCHORS)
    for name, texts in pairs:
        ratio = require(name.strip(), ANCHORS, "The list of ratios")
        values = (
            pl.Series([str(text).strip() for text in texts])
            .cast(pl.Float64, strict=False)
            .to_numpy()
        )
        steps = np.diff(values) * np.sign(ANCHORS[ratio][-1] - ANCHORS[ratio][0])
        if len(values) != len(fuzzy.GRADES) or not (
            np.isfinite(values).all() and (steps > 0).all()
        ):
            usual = ",".join(f"{value:g}" for value in ANCHORS[ratio])
            raise ComparandError(
                f"{option('anchor', ratio)} needs five numbers from the worst to the best, "
                f"as in {ratio}={usual}."
            )
        anchors[ratio] = tuple(values.tolist())
    return anchors


def weights_for(
    points: Floats, companies: int, given: str | Mapping[str, float] | None, ahp: Source | None
) -> tuple[Floats, str]:
    """One weight per ratio, and a sentence on where they came from."""
    equal = np.full(len(ANCHORS), 1 / len(ANCHORS))
    if ahp is not None:
        if given is not None:
            raise ComparandError(f"Give {option('weights')} or {option('ahp')}, not both.")
        names, matrix = _pairwise(Sheet.open(ahp, TableReading()))
        found, ratio = fuzzy.ahp_weights(matrix, names)
        return _in_order(
            dict(zip(names, found, strict=True))
        ), f"The weights are by AHP, with a consistency ratio of {ratio:.3f}."
    if given == "equal":
        return equal, "The weights are equal."
    if given not in (None, "entropy"):
        return _in_order(weights_of(given or (), ANCHORS)), "The weights are as given."
    if companies > 1 and (entropy := fuzzy.entropy_weights(points)) is not None:
        return (
            entropy,
            "The weights are by entropy, so they and the scores depend on this set of companies.",
        )
    if given == "entropy":
        raise ComparandError(
            "Entropy weights need several companies that differ. "
            f"Use {option('weights', 'equal')}, or give your own."
        )
    return equal, "The weights are equal, since entropy weights need several companies that differ."


def _in_order(weights: Mapping[str, float]) -> Floats:
    values = np.array([weights.get(name, 0) for name in ANCHORS], float)
    return np.asarray(values / values.sum())


def _pairwise(sheet: Sheet) -> tuple[list[str], Floats]:
    cells = sheet.profile.raw.cells.cast(pl.String)
    rows, columns = (
        [require(str(n), ANCHORS, "The list of ratios") for n in names]
        for names in (cells.to_series(), cells.columns[1:])
    )
    if rows != columns:
        raise ComparandError(
            f"{sheet.source} must name the same ratios down its first column as across its header."
        )

    def values(column: pl.Series) -> Floats:
        parts = numbers.tidy(column).str.replace(",", ".").str.split_exact("/", 1).struct.unnest()
        above, below = (numbers.parse(part, ".", None) for part in parts)
        return (above / below.fill_null(1)).to_numpy()

    return rows, np.column_stack([values(column) for column in cells[:, 1:]])
