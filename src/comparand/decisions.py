"""A choice that the reader made, with its evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

from comparand.messages import Message

WORTH_CHECKING = 0.05
MOST_TO_CHECK = 4


@dataclass(frozen=True)
class Decision:
    key: str
    """The recipe's key that holds it."""
    subject: str
    """Which of that key's entries it is, or its one value."""
    claim: str
    reason: str
    doubt: float = 0.0
    """From 0 for sure to 1 for a guess."""
    stake: float = 1.0
    """How much of the result would be wrong with it, from 0 to 1."""
    remedy: str = ""
    """The option that overrules it."""

    def sentence(self) -> Message:
        remedy = f" To change that, use {self.remedy}." if self.remedy else ""
        return Message(f"{self.claim}: {self.reason}.{remedy}")


def to_check(decisions: Iterable[Decision]) -> list[Decision]:
    """The few that matter most and are least sure."""
    ranked = sorted(decisions, key=lambda decision: -decision.doubt * decision.stake)
    return [d for d in ranked[:MOST_TO_CHECK] if d.doubt * d.stake >= WORTH_CHECKING]
