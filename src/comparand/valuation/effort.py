"""How much work each `--effort` puts into a fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    kernel_steps: int
    networks: int
    """Per fold."""
    hidden: tuple[int, ...]
    epochs: int
    direct_rounds: int
    """Of boosting, for the direct booster. With none there is no direct booster."""


# By trial.
BUDGETS = {
    "normal": Budget(210, 1, (64, 32), 12, 0),
    "best": Budget(420, 3, (96, 48), 16, 800),
}
