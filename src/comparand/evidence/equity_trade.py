"""What vertical equity costs in accuracy, and how much of the bias is real."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from comparand.evidence.noise import USUAL_NOISE, noise_baseline
from comparand.results import Block, Table, plain
from comparand.stats import ratios

SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class EquityTrade:
    table: pl.DataFrame
    """Per `equity`: the `mean_error` of all the sales, and `cod`, `prd` and `prb` once trimmed."""
    noise: float
    is_measured: bool
    """Whether the noise in prices comes from resales."""
    baseline: float
    """The PRB of perfect values against prices with that noise."""

    @classmethod
    def of(cls, sales: pl.DataFrame, noise: float | None) -> "EquityTrade | None":
        """`sales` has each one's `price`, its most `accurate` value and the `shift` of full equity."""
        prices, accurate, shifts = (
            sales.select("price", "accurate", "shift").drop_nulls().to_numpy().T
        )
        kept, rows = ratios.untrimmed(accurate / prices), []
        for share in SHARES:
            values = accurate * np.exp(share * shifts)
            found = ratios.statistics(values[kept], prices[kept])
            if "prb" not in found:
                return None
            error = 100 * float(np.abs(np.log(values / prices)).mean())
            rows.append(
                {"equity": share, "mean_error": error}
                | {n: found[n].value for n in ("cod", "prd", "prb")}
            )
        # Prices cannot be noisier than the values' own errors.
        errors = float(np.log(accurate / prices)[kept].std())
        level = min(noise or float(np.mean(USUAL_NOISE)), errors)
        return cls(
            pl.DataFrame(rows),
            level,
            noise is not None,
            noise_baseline(accurate, level)["prb"] or 0,
        )

    @property
    def real_share(self) -> float:
        """The least equity at which the bias is no more than that of noise."""
        equity, bias = (self.table[name].to_numpy() for name in ("equity", "prb"))
        return (
            0.0
            if bias[0] >= self.baseline
            else round(float(np.interp(self.baseline, bias, equity)), 1)
        )

    def to_dict(self) -> dict[str, Any]:
        found = {"noise": self.noise, "noise_prb": self.baseline, "real_share": self.real_share}
        return dict(plain({"trade": self.table, **found}))

    def summary(self) -> list[Block]:
        titles = {
            "mean_error": "mean error",
            "cod": "COD",
            "prd": "PRD",
            "prb": "PRB",
        }
        formats = {
            "equity": "{:g}",
            "mean error": "{:.2f}%",
            "COD": "{:.1f}",
            "PRD": "{:.3f}",
            "PRB": "{:+.3f}",
        }
        source = "going by the resales" if self.is_measured else "assumed"
        if not self.real_share:
            verdict = "These values lean no more than that."
        elif self.table["prb"][-1] >= self.baseline:
            verdict = f"The rest is real; an equity of {self.real_share:g} removes it."
        else:
            verdict = "The rest is real, and even an equity of 1 does not remove it all."
        return [
            Table(
                "Fairness to cheap homes (outliers trimmed), and its cost",
                self.table.rename(titles),
                formats,
            ),
            f"Noise in prices ({self.noise:.0%}, {source}) would give perfect values a PRB of "
            f"{self.baseline:+.3f}. {verdict}",
        ]
