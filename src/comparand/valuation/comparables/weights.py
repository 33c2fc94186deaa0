"""The learned covariance, and the weights that it gives a home's comparables."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.schema import Stored
from comparand.valuation.comparables import kriging
from comparand.valuation.comparables.features import KernelFeatures, Points
from comparand.valuation.comparables.search import Search

_NO_LOSS = np.empty(0, np.float32), 0.0, np.empty((0, 0)), np.empty((0, 0), np.float32)


@dataclass(frozen=True)
class Kernel:
    """The learned covariance; see `kriging`."""

    caps: Annotated[Floats, Stored("caps", "distance")]
    rates: Annotated[Floats, Stored("rates", "term, distance")]
    amplitudes: Annotated[Floats, Stored("amplitudes", "amplitude")]
    slopes: Annotated[Floats, Stored("slopes", "distance")]
    noise_coefficients: Annotated[Floats, Stored("noise_coefficients", "covariate")]

    def __post_init__(self) -> None:
        terms = len(self.rates)
        if terms != len(self.amplitudes) + 1 or terms % 2 or len(self.caps) % kriging.UNROLL:
            raise ValueError("the kernel's arrays do not fit together")

    @property
    def arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.caps, self.rates, self.amplitudes, self.slopes

    def noise(self, covariates: Floats) -> Floats:
        logs = np.einsum("ij,j->i", covariates, self.noise_coefficients)
        # The floor keeps single precision safe where homes are identical.
        floor = 1e-3 * (self.amplitudes.sum() + self.slopes.sum())
        return np.asarray(np.exp(np.clip(logs, -20, 2)) + floor, np.float32)

    def krige(
        self, sales: Floats, sale_noise: Floats, homes: Floats, home_noise: Floats, neighbours: Ints
    ) -> tuple[Floats, Floats]:
        """The weights, (home, neighbour), and each home's variance. `neighbours` index `sales`."""
        if homes.shape[1] != sales.shape[1]:
            raise ValueError("the homes do not fit the kernel")
        weights = np.empty(neighbours.shape, np.float32)
        variances = np.empty(len(neighbours), np.float32)
        points = sales, sale_noise, sale_noise, homes, home_noise, neighbours
        kriging.krige(*points, *self.arrays, weights, variances, *_NO_LOSS)
        return weights, variances


@dataclass(frozen=True)
class Match:
    neighbours: Ints
    """(home, neighbour): positions among the sales; -1 where there are too few."""
    weights: Floats
    variances: Floats
    """Of each home's log price about its comparables' weighted mean."""


@dataclass(frozen=True)
class Comparables:
    features: Annotated[KernelFeatures, Stored("features")]
    kernel: Annotated[Kernel, Stored("kernel")]
    search: Annotated[Search, Stored("search")]
    noise: Annotated[Floats, Stored("noise", "sale")]
    """Per sale. That of an unusual price is raised, which takes away its weight."""

    def __post_init__(self) -> None:
        if self.search.sales.shape != (len(self.noise), len(self.kernel.caps) + kriging.SHIFT):
            raise ValueError("the sales do not fit the kernel")

    def weigh(self, homes: Points, neighbours: Ints) -> Match:
        noise = self.kernel.noise(homes.covariates)
        solved = self.kernel.krige(self.search.sales, self.noise, homes.features, noise, neighbours)
        return Match(neighbours, *solved)
