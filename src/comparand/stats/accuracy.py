"""One set of accuracy measures, for every study."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats
from comparand.schema import Stored


@dataclass(frozen=True)
class Accuracy:
    """All but `n` are percentages."""

    n: Annotated[int, Stored("n")]
    mdape: Annotated[float, Stored("mdape")]
    """The median absolute error, as a share of the price."""
    ppe5: Annotated[float, Stored("ppe5")]
    ppe10: Annotated[float, Stored("ppe10")]
    ppe20: Annotated[float, Stored("ppe20")]
    bias: Annotated[float, Stored("bias")]
    """The median of value over price, less one."""
    coverage: Annotated[float, Stored("coverage")]

    @classmethod
    def of(cls, values: Floats, prices: Floats, low: Floats, high: Floats) -> "Accuracy":
        errors = values / prices - 1
        ppe5, ppe10, ppe20 = (100 * float(np.mean(np.abs(errors) <= x)) for x in (0.05, 0.1, 0.2))
        return cls(
            len(values),
            100 * float(np.median(np.abs(errors))),
            ppe5,
            ppe10,
            ppe20,
            100 * float(np.median(errors)),
            100 * float(np.mean((low <= prices) & (prices <= high))),
        )

    def sentence(self, level: float = 0.9) -> str:
        return (
            f"the median error is {self.mdape:.1f}%, {self.ppe10:.0f}% of values are within 10% of "
            f"the price, and the {100 * level:g}% range holds {self.coverage:.0f}% of prices."
        )


def errors_of(values: Floats, prices: Floats) -> dict[str, float]:
    """The measures on the price scale by which models are compared."""
    misses = values - prices
    return {
        "mdape": Accuracy.of(values, prices, values, values).mdape,
        "rmse": float(np.sqrt(np.mean(misses**2))),
        "mae": float(np.mean(np.abs(misses))),
        "r2": float(1 - np.mean(misses**2) / (np.var(prices) or np.inf)),
    }
