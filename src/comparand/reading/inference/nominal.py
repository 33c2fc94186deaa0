"""Which prices are tokens or rents: those far below the usual one, or in a mode of their own."""

import numpy as np

from comparand.arrays import Floats
from comparand.decisions import Decision
from comparand.messages import option

# All by judgement, as shares of the period's usual price.
TOKEN = 0.006
DEAREST_RENT = 0.125
GAP = 2.5
"""Between two modes, prices jump by this factor with next to none between."""
APART = 12
"""And their medians differ by this one."""


def find_nominal(relative: Floats) -> tuple[float, Decision]:
    """The share at or below which a price is none. `relative` are shares of the usual price."""
    logs = np.log(np.sort(relative[relative > TOKEN]))
    stragglers, fewest = len(logs) // 200, max(3, len(logs) // 100)
    tops = np.arange(fewest - 1, int(0.9 * len(logs)) - stragglers - 1)
    tops = tops[logs[tops] < np.log(DEAREST_RENT)]
    # A mode may lie partly below the bound for tokens.
    if len(logs) > 10 and (relative <= TOKEN).sum() >= fewest and logs[0] < np.log(GAP * TOKEN):
        tops = np.flatnonzero(logs[: int(0.9 * len(logs)) - stragglers - 1] < np.log(DEAREST_RENT))
    if len(tops):
        top = tops[np.argmax(logs[tops + stragglers + 1] - logs[tops])]
        low, high = logs[top], logs[top + stragglers + 1]
        apart = np.median(logs[top + 1 :]) - np.median(logs[: top + 1])
        if high - low >= np.log(GAP) and apart >= np.log(APART):
            share = float(f"{np.exp((low + high) / 2):.2g}")
            reason = "they are a group of their own, far below all the other prices"
            stake = min(1, 5 * (top + 1) / len(logs))
            return share, _decision(share, reason, 0.3, stake)
    return TOKEN, _decision(TOKEN, "no home sells for so small a share of the usual price", 0, 0)


def _decision(share: float, reason: str, doubt: float, stake: float) -> Decision:
    claim = f"Prices under {share:.1%} of the usual one are rents or tokens"
    return Decision("nominal", str(share), claim, reason, doubt, stake, option("keep_rows"))
