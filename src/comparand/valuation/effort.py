"""How much work each `effort` puts into a fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    kernel_steps: int
    networks: int
    """Per fold."""
    hidden: tuple[int, ...]
    epochs: int
    decay: float
    """Of the networks' weights; see `network.train`."""
    direct_rounds: int
    """Of boosting, for the direct booster. With none there is no direct booster."""


# All by trial.
BUDGETS = {
    "normal": Budget(210, 1, (64, 32), 12, 2.5e6, 0),
    "best": Budget(420, 3, (96, 48), 16, 2.5e6, 800),
}
FEW_FACTS = Budget(0, 1, (48, 24), 12, 8e5, 0)
"""For the correction of homes with few facts, at any effort."""
