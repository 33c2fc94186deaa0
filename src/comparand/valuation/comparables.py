"""Which sales are comparable to a home, and how much each counts."""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.valuation import kriging
from comparand.valuation.likeness import Likeness, Points
from comparand.valuation.search import Search

_NO_LOSS = np.empty(0, np.float32), 0.0, np.empty((0, 0)), np.empty((0, 0), np.float32)


@dataclass(frozen=True)
class Kernel:
    """The learned covariance; see `kriging`."""

    caps: Floats
    rates: Floats
    amplitudes: Floats
    slopes: Floats
    noise_coefficients: Floats

    def __post_init__(self) -> None:
        shape = len(self.amplitudes) + 1, len(self.caps)
        if self.rates.shape != shape or len(self.slopes) != shape[1] or shape[1] % kriging.UNROLL:
            raise ValueError("the kernel's arrays do not fit together")

    @property
    def arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.caps, self.rates, self.amplitudes, self.slopes

    def noise(self, traits: Floats) -> Floats:
        logs = np.einsum("ij,j->i", traits, self.noise_coefficients)
        # The floor keeps single precision safe where homes are identical.
        floor = 1e-3 * (self.amplitudes.sum() + self.slopes.sum())
        return np.asarray(np.exp(np.clip(logs, -20, 2)) + floor, np.float32)


@dataclass(frozen=True)
class Match:
    neighbours: Ints
    """Positions among the sales; -1 where there are too few."""
    weights: Floats
    variances: Floats
    """Of each home's log price about its comparables' weighted mean."""

    def __getitem__(self, rows: slice | Ints) -> "Match":
        return Match(self.neighbours[rows], self.weights[rows], self.variances[rows])


@dataclass(frozen=True)
class Comparables:
    likeness: Likeness
    kernel: Kernel
    search: Search
    noise: Floats
    """Per sale. That of an unusual price is raised, which takes away its weight."""

    def __post_init__(self) -> None:
        if self.search.channels.shape != (len(self.noise), len(self.kernel.caps) + kriging.SHIFT):
            raise ValueError("the sales do not fit the kernel")

    def match(self, homes: Points, own: Ints | None = None, usable: Flags | None = None) -> Match:
        """`own` holds sales of each home's parcel, which replace its least alike neighbours."""
        neighbours = self.search.find(homes.channels, usable)
        if own is not None:
            tail = neighbours[:, : -own.shape[1] - 1 : -1]
            tail[own >= 0] = own[own >= 0]
        return self.weigh(homes, neighbours)

    def weigh(self, homes: Points, neighbours: Ints) -> Match:
        if homes.channels.shape[1] != self.search.channels.shape[1]:
            raise ValueError("the homes do not fit the kernel")
        weights = np.empty(neighbours.shape, np.float32)
        variances = np.empty(len(neighbours), np.float32)
        kriging.krige(
            self.search.channels,
            self.noise,
            self.noise,
            homes.channels,
            self.kernel.noise(homes.traits),
            neighbours,
            *self.kernel.arrays,
            weights,
            variances,
            *_NO_LOSS,
        )
        return Match(neighbours, weights, variances)
