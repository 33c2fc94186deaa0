"""A statement's ratios, China's three red lines, and the what-ifs.

A ratio that cannot be computed is null. One with nothing to cover is infinite.
"""

import polars as pl

INFINITE = float("inf")
TIERS = ("green", "yellow", "orange", "red")
DEBT_GROWTH_CAPS = (15, 10, 5, 0)
IMBALANCE = 0.05

assets, liabilities, equity = pl.col("total_assets"), pl.col("total_liabilities"), pl.col("equity")
current, due = pl.col("current_assets"), pl.col("current_liabilities")
inventory, cash, advances = pl.col("inventory"), pl.col("cash"), pl.col("advance_receipts")
short, long = pl.col("short_term_debt"), pl.col("long_term_debt")
ebit, interest, cash_flow = (
    pl.col("ebit"),
    pl.col("interest_expense"),
    pl.col("operating_cash_flow"),
)
debt = pl.when(short.is_not_null() | long.is_not_null()).then(pl.sum_horizontal(short, long))


def reported(statements: pl.DataFrame) -> pl.DataFrame:
    """With the zeros that stand for 'not reported' made missing."""
    # Interest is paid on something, so no debt at all beside it means that none was reported.
    hidden = (debt == 0) & (interest.abs() > 0)
    unclassified = (due == 0) & (short == 0)
    return statements.with_columns(
        *(pl.when(total > 0).then(total) for total in (assets, current, due)),
        liabilities.fill_null(assets - equity),
        equity.fill_null(assets - liabilities),
        interest.abs(),
        advances.fill_null(0),
        pl.when(hidden | unclassified).then(None).otherwise(short).alias("short_term_debt"),
        pl.when(hidden).then(None).otherwise(long).alias("long_term_debt"),
    )


def _cover(means: pl.Expr, claim: pl.Expr, nothing_owed: pl.Expr) -> pl.Expr:
    return pl.when(claim > 0).then(means / claim).when(nothing_owed).then(INFINITE)


def ratios(statements: pl.DataFrame) -> pl.DataFrame:
    found = {
        "current": current / due,
        "quick": (current - inventory) / due,
        "cash_ratio": cash / due,
        "cash_flow": cash_flow / due,
        "liabilities_to_assets": liabilities / assets,
        "net_gearing": pl.when(equity <= 0).then(INFINITE).otherwise((debt - cash) / equity),
        "interest_cover": _cover(ebit, interest, debt == 0),
        "adjusted_liabilities": pl.when(assets > advances).then(
            (liabilities - advances) / (assets - advances)
        ),
        "cash_to_short_debt": _cover(cash, short, short == 0),
    }
    table = statements.select(
        value.fill_null(pl.col(f"given {name}")).alias(name) for name, value in found.items()
    )
    # A ready-made gearing that is negative because equity is, is the worst and not the best.
    is_insolvent = (pl.col("liabilities_to_assets") >= 1) | (pl.col("adjusted_liabilities") >= 1)
    return table.with_columns(
        pl.when(is_insolvent).then(INFINITE).otherwise("net_gearing").alias("net_gearing")
    )


def red_lines(statements: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Per line, whether it is breached (null if unknown); then what would clear each."""
    breaches = found.select(
        adjusted_liabilities=pl.col("adjusted_liabilities") > 0.7 + 1e-12,
        net_gearing=pl.col("net_gearing") > 1,
        cash_to_short_debt=pl.col("cash_to_short_debt") < 1,
    )
    # New equity arrives as cash, so it lowers net debt as it raises equity.
    cures = statements.select(
        adjusted_liabilities=(liabilities - advances) / 0.7 - (assets - advances),
        net_gearing=pl.max_horizontal((debt - cash - equity) / 2, -equity),
        cash_to_short_debt=short - cash,
    )
    return pl.DataFrame({"breaches": breaches.to_struct(), "cures": cures.to_struct()})


def scenarios(
    statements: pl.DataFrame, price_fall: float, rent_yield: float
) -> dict[str, pl.DataFrame]:
    loss, rent = inventory.fill_null(0) * price_fall, inventory.fill_null(0) * rent_yield
    return {
        f"prices fall {price_fall:.0%}": statements.with_columns(
            item - loss for item in (inventory, current, assets, equity)
        ),
        f"inventory is let at {rent_yield:.1%}": statements.with_columns(
            ebit + rent, cash_flow + rent
        ),
        "advances become loans": statements.with_columns(short + advances, advances * 0),
    }


def remarks(statements: pl.DataFrame) -> pl.Series:
    gap = (assets - liabilities - equity) / assets
    notes = [
        pl.when(equity <= 0).then(pl.lit("equity is not positive, which is the worst grade")),
        pl.when(debt == 0).then(pl.lit("no debt")),
        pl.when(gap.abs() > IMBALANCE).then(
            pl.format(
                "does not balance: assets less liabilities and equity is {}% of assets",
                (100 * gap).round().cast(pl.Int64),
            )
        ),
    ]
    return statements.select(
        pl.concat_str(notes, separator="; ", ignore_nulls=True).replace("", None)
    ).to_series()
