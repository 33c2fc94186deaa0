"""Finding the columns that others already determine."""

from dataclasses import replace

import numpy as np

from comparand.arrays import Flags, Floats
from comparand.errors import ComparandError
from comparand.hedonics.estimation import Problem
from comparand.hedonics.terms import Encoding
from comparand.stats.design import Block
from comparand.stats.least_squares import independent_columns
from comparand.stats.ols import within_products
from comparand.text import listing


def without_repeats(problem: Problem, forgiving: bool) -> Problem:
    """If `forgiving`, such columns are left out instead of refused."""
    design, terms, names = problem.design, problem.encodings.terms, problem.encodings.names
    absorbed = problem.encodings.absorbed
    checked = design
    if not problem.complete.all():
        checked = replace(
            design,
            blocks=tuple(
                b if b.scale is None else replace(b, scale=np.nan_to_num(b.scale))
                for b in design.blocks
            ),
        )
    products = (
        checked.products if absorbed and absorbed.is_random else within_products(checked)
    ).xx.copy()
    sizes = np.diag(checked.products.xx)
    for span in problem.penalised:
        products[span, span] += np.diag(sizes[span] + 1)
    kept = independent_columns(products, sizes)
    if not problem.complete.all() and problem.complete.sum() > 2 * design.width:
        # Filling gaps hides an exact relation, such as a total beside its parts.
        gappy = problem.by_column(
            [
                bool(h.any()) and b.table is None
                for h, b in zip(problem.holes, design.blocks, strict=True)
            ]
        )
        order = np.r_[np.flatnonzero(kept & ~gappy), np.flatnonzero(kept & gappy)]
        whole = replace(checked, weights=problem.complete.astype(float)).products.xx
        repeated = order[~independent_columns(whole[np.ix_(order, order)])]
        repeated = repeated[gappy[repeated]]
        if len(repeated):
            kept[repeated], products = False, whole
    if kept.all():
        return problem
    optional = problem.by_column([term.marks is not None for term in terms])
    smooth = problem.by_column([term.is_smooth for term in terms])
    # An interaction's empty cell is no mistake of the user's.
    refused = (
        ~kept
        & ~optional
        & (smooth | (not forgiving))
        & ((sizes > 0) | problem.by_column([len(t.term) < 2 for t in terms]))
    )
    if refused.any():
        raise ComparandError(
            _collinear_message(products, kept, int(np.flatnonzero(refused)[0]), names, absorbed)
        )
    pairs = [
        (
            term.keeping(kept[span]),
            block if block.table is None else replace(block, table=block.table[:, kept[span]]),
        )
        for term, block, span in zip(terms, design.blocks, design.spans, strict=True)
        if kept[span].any()
    ]
    lost = [name for name, gone in zip(names, ~kept & ~optional, strict=True) if gone]
    note = [f"Left out, since other terms determine them: {listing(lost, 8)}."] if lost else []
    blocks: tuple[Block, ...] = tuple(block for _, block in pairs)
    return replace(
        problem,
        encodings=replace(problem.encodings, terms=tuple(term for term, _ in pairs)),
        design=replace(design, blocks=blocks),
        notes=(*problem.notes, *note),
    )


def _collinear_message(
    products: Floats, kept: Flags, column: int, names: list[str], absorbed: Encoding | None
) -> str:
    others = np.flatnonzero(kept)
    slopes = np.linalg.lstsq(products[np.ix_(others, others)], products[others, column])[0]
    shares = np.abs(slopes) * np.sqrt(np.abs(np.diag(products)[others]))
    size = np.sqrt(max(products[column, column], 0))
    culprits = [names[k] for k in others[shares > 1e-5 * size + 1e-4] if names[k] != "Intercept"]
    if not culprits:
        within = f" within each {absorbed.label}" if absorbed else ""
        return (
            f"{names[column]} is constant{within}, so it is collinear. Leave it out of the formula."
        )
    return f"{names[column]} is collinear with {listing(culprits)}. Leave one of them out of the formula."
