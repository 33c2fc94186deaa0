"""Learning the covariance by Adam on the leave-one-out Student-t likelihood.

Each sale is predicted from its neighbours alone, as in MuyGPs (Muyskens and others, 2021).
"""

from dataclasses import dataclass

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import blocks, in_parallel
from comparand.stats.adam import Adam
from comparand.valuation.comparables import kriging
from comparand.valuation.comparables.features import ATTRIBUTES, PARCEL, PREDICTOR, Points
from comparand.valuation.comparables.kriging import SHIFT
from comparand.valuation.comparables.weights import Kernel

# All by trial.
DEGREES_OF_FREEDOM = 4.0
BATCH = 128
LEARNING_RATE = 0.12
DAMPING = 0.02
"""Adam's epsilon. It is large so that parameters with next to no gradient stay where they are."""
STRIDES = (1, 1, 1, 0.3, 1, 1)
"""Per kind of parameter. The noise's coefficients add up in one exponent, so each moves less."""

# Where each term starts: its share of the variance, and its rates of decay with distance (per
# the market's extent, then per kilometre), with years, with another parcel and with attributes.
TERMS = np.array(
    [
        (1.0, 1.5, 0.0, 0.01, 0.01, 0.02),  # the district
        (0.2, 0.0, 3.0, 0.02, 0.01, 0.05),  # the street
        (0.3, 0.1, 0.0, 0.02, 0.01, 0.3),  # like homes anywhere
        (0.3, 2.0, 0.5, 0.03, 0.02, 0.7),  # like homes nearby
        (0.2, 0.0, 20.0, 0.05, 0.2, 1.0),  # like homes in one building
        (0.05, 2.0, 0.3, 0.7, 0.01, 0.05),  # a local trend
        (0.15, 0.0, 30.0, 0.2, 4.0, 0.1),  # the same parcel
        (0.0, 2.0, 0.2, 0.02, 0.01, 0.02),  # attributes whose worth varies by place
    ]
)
GROUP_TERMS = np.array([(0.3, 0.1, 0.0, 0.1, 0.01, 0.3), (0.15, 0.3, 0.1, 0.03, 0.01, 0.1)])
"""Two more, for homes of one building or street, which hold even where the map is unsure."""
GROUP_RATE = 3.0


@dataclass
class Learner:
    """Log rates are a term's own, plus one shared by all terms, so that small files can pool."""

    caps: Floats
    start: list[Floats]
    moves: list[Floats]

    @classmethod
    def begin(
        cls,
        sales: Points,
        relevance: Floats,
        numbers: int,
        extent: float,
        variance: float,
        groups: Ints,
    ) -> "Learner":
        """`relevance` has an entry for the linear predictor, then each of the `numbers`, then each category.

        `groups` are the kernel features of the two finest categories, or none.
        """
        width = sales.features.shape[1] - SHIFT
        caps = np.full(width, 1e9, np.float32)
        caps[PARCEL - SHIFT] = caps[ATTRIBUTES - SHIFT + numbers :] = 1
        shares = np.full(width - PREDICTOR + SHIFT, 1e-3)
        shares[: len(relevance)] = relevance / relevance.sum()
        terms = np.vstack([TERMS[:-1], GROUP_TERMS[: len(groups)], TERMS[-1:]])
        share, per_extent, per_km, per_year, per_parcel, per_attribute = terms.T
        distance = per_extent / extent + per_km
        rates = np.column_stack([distance, per_year, per_parcel, np.outer(per_attribute, shares)])
        rates[len(TERMS) - 1 + np.arange(len(groups)), groups - SHIFT] = GROUP_RATE
        slopes = np.full(width, 1e-30)
        slopes[PREDICTOR - SHIFT : ATTRIBUTES - SHIFT + numbers] = (
            0.15 * variance * shares[: numbers + 1]
        )
        noise = np.zeros(sales.covariates.shape[1])
        noise[0] = np.log(0.15 * variance)
        start = [np.log(rates), np.log(share[:-1] * variance), np.log(slopes), noise]
        pooled = [np.zeros(width), np.zeros(len(rates))]
        return cls(caps, start, [np.zeros_like(part) for part in start] + pooled)

    def kernel(self) -> Kernel:
        rates, amplitudes, slopes, noise = map(np.add, self.start, self.moves)
        by_feature, by_term = self.moves[-2:]
        rates[:, PREDICTOR - SHIFT :] += by_feature[PREDICTOR - SHIFT :] + by_term[:, None]
        slopes = np.where(slopes > -50, np.exp(slopes), 0)
        parts = np.exp(rates), np.exp(amplitudes), slopes, noise
        return Kernel(self.caps, *(part.astype(np.float32) for part in parts))

    def learn(
        self, sales: Points, excess: Floats, members: Ints, residuals: Floats, steps: int
    ) -> None:
        """Take `steps` over the rows of `members`, in that order and round again.

        `members` and `residuals` are (row, point): a sale's neighbours, then itself.
        `excess` is each sale's extra noise, which keeps a mistyped price from teaching anything.
        """
        optimisers = [Adam(move, (0.8, 0.98), DAMPING) for move in self.moves]
        batch = min(BATCH, len(members))
        for step in range(1, steps + 1):
            chosen = np.arange((step - 1) * batch, step * batch) % len(members)
            gradients = self._gradients(sales, excess, members[chosen], residuals[chosen].ravel())
            rate = LEARNING_RATE * min(1, step / 10, 1.5 * (1 - (step - 1) / steps))
            for adam, gradient, stride in zip(optimisers, gradients, STRIDES, strict=True):
                # A standard normal prior holds each log parameter near its start.
                adam.step(gradient / batch + adam.parameters / len(excess), stride * rate)

    def _gradients(
        self, sales: Points, excess: Floats, rows: Ints, targets: Floats
    ) -> list[Floats]:
        kernel = self.kernel()
        # Only the sales of this batch are gathered, so a step costs the same in any market.
        members = rows.ravel()
        points = sales[members]
        noise = kernel.noise(points.covariates)
        inflated = noise + excess[members]
        slots = np.arange(len(members), dtype=np.int32).reshape(len(rows), kriging.SIZE)
        homes, slots = slots[:, -1], np.where(rows[:, :-1] < 0, -1, slots[:, :-1])
        terms, width = kernel.rates.shape
        by_noise = np.empty((len(rows), kriging.SIZE), np.float32)

        def share(part: slice) -> Floats:
            gradient = np.zeros((terms + 2, max(width, terms)))
            kriging.krige(
                points.features,
                inflated,
                targets,
                points.features[homes[part]],
                inflated[homes[part]],
                slots[part],
                *kernel.arrays,
                np.empty(slots[part].shape, np.float32),
                np.empty(len(slots[part]), np.float32),
                targets[homes[part]],
                DEGREES_OF_FREEDOM,
                gradient,
                by_noise[part],
            )
            return gradient

        total = np.sum(in_parallel(share, blocks(len(rows), BATCH // 2)), axis=0)
        rates = total[:terms, :width] * kernel.rates
        return [
            rates,
            total[terms, : terms - 1] * kernel.amplitudes,
            total[terms + 1, :width] * kernel.slopes,
            np.einsum("i,ij->j", by_noise.ravel() * noise, points.covariates),
            rates.sum(axis=0),
            rates[:, PREDICTOR - SHIFT :].sum(axis=1),
        ]
