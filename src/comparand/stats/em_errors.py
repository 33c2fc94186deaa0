"""Standard errors after EM: the observed information by Louis's identity, and its sandwich."""

import numpy as np
from scipy import linalg, sparse

from comparand.arrays import Floats, Ints
from comparand.compute import blocks
from comparand.stats import em
from comparand.stats.em import Chain, Incomplete, NotConvergedError, Posterior
from comparand.stats.estimates import cluster_factor
from comparand.stats.ols import EXACTLY_FITTED


class Information:
    """Every score of equation j is linear in (row × residual j), so one covariance serves them all.

    Parameters come in the order: each equation's slopes and log variance, then the logits.
    """

    def __init__(
        self, data: Incomplete, chain: Chain, posterior: Posterior, variance_known: bool
    ) -> None:
        self.data, self.chain, self.posterior = data, chain, posterior
        self.columns, self.rows = em.regressors(data), posterior.completed(data)
        self.patterns = np.repeat(np.arange(len(data.patterns)), np.diff(data.edges))
        identity, moments = np.eye(data.rows.shape[1]), posterior.moments()
        self.maps, complete = [], []
        for equation, used, variance in zip(
            chain.equations, self.columns, chain.variances, strict=True
        ):
            self.maps.append(np.vstack([identity[used], equation / 2]) / variance)
            complete += [moments[np.ix_(used, used)] / variance, posterior.counts.sum() / 2]
        if variance_known:
            self.maps[-1], complete = self.maps[-1][:-1], complete[:-1]
        self.edges = np.cumsum([0, *map(len, self.maps)])
        self.slopes = slice(self.edges[-2], self.edges[-2] + len(self.columns[-1]))
        self.complete_covariance = chain.variances[-1] * np.linalg.inv(moments[:-1, :-1])
        if posterior.weights is not None:
            pairs = zip(data.categories, chain.logits, strict=True)
            complete += [
                em.logit_information(data.rows, posterior.weights, *pair) for pair in pairs
            ]
        observed = linalg.block_diag(*complete)
        self._subtract_numbers(observed)
        self._subtract_categories(observed)
        try:
            factor = linalg.cho_factor(observed, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            raise NotConvergedError(
                "the observed cells do not determine every coefficient"
            ) from None
        wanted = np.eye(len(observed), len(self.columns[-1]), -self.slopes.start)
        self.influence = linalg.cho_solve(factor, wanted, check_finite=False)

    def classical(self) -> Floats:
        return np.asarray(self.influence[self.slopes])

    def hc3(self) -> Floats:
        """The sandwich, with each sale's leverage allowed for as in least squares."""
        owners, weights = self.data.owners, self.posterior.weights
        design = self.rows[:, :-1]
        if weights is not None:
            design = _summed(design * weights[:, None], owners)
        reach = design @ self.complete_covariance
        leverage = np.einsum("ij,ij->i", reach, design) / self.chain.variances[-1]
        pulls = self._pulls() if weights is None else _summed(self._pulls(), owners)
        free = leverage < EXACTLY_FITTED
        pulls[free] /= 1 - leverage[free, None]
        pulls[~free] = reach[~free] / np.sqrt(self.chain.variances[-1])
        return np.asarray(pulls.T @ pulls)

    def clustered(self, clusters: Ints) -> Floats:
        pulls = _summed(self._pulls(), clusters[self.data.owners])
        return np.asarray(pulls.T @ pulls * cluster_factor(clusters, len(self.columns[-1])))

    def _pulls(self) -> Floats:
        """How far each row moves the coefficients."""
        parts = blocks(len(self.rows), 4096)
        pulls = np.vstack([self._scores(part) @ self.influence for part in parts])
        weights = self.posterior.weights
        return pulls if weights is None else np.asarray(pulls * weights[:, None])

    def _scores(self, rows: slice | Ints) -> Floats:
        """Each row's expected complete-data score."""
        data, chain, first = self.data, self.chain, self.data.first_number
        completed = self.rows[rows]
        pattern = self.patterns[rows]
        parts = []
        for equation, used, mapping, variance in zip(
            chain.equations, self.columns, self.maps, chain.variances, strict=True
        ):
            products = completed * (completed @ equation / variance)[:, None]
            products[:, first:] += (self.posterior.spreads @ equation[first:] / variance)[pattern]
            parts.append(products[:, used])
            if len(mapping) > len(used):
                parts.append((products @ equation - 1)[:, None] / 2)
        for span, logit in zip(data.categories, chain.logits, strict=True):
            misses = completed[:, span] - np.exp(em.logit_chances(completed, span, logit))[:, 1:]
            parts.append(
                (completed[:, : span.start, None] * misses[:, None, :]).reshape(len(misses), -1)
            )
        return np.hstack(parts)

    def _subtract_numbers(self, information: Floats) -> None:
        """The variance of the scores over the missing numbers, by Isserlis's theorem."""
        posterior, equations, first = self.posterior, self.chain.equations, self.data.first_number
        means, spreads, counts = posterior.means, posterior.spreads, posterior.counts
        spread_sides = np.zeros((len(counts), *equations.shape))
        spread_sides[:, :, first:] = equations[:, first:] @ spreads
        mean_sides = equations @ means
        whole_sides = mean_sides + counts[:, None, None] * spread_sides
        spread_pairs, whole_pairs = spread_sides @ equations.T, whole_sides @ equations.T
        for j, k in zip(*np.triu_indices(len(equations)), strict=True):
            covariance = np.tensordot(spread_pairs[:, j, k], means, 1)
            covariance[first:, first:] += np.tensordot(whole_pairs[:, j, k], spreads, 1)
            covariance += (
                whole_sides[:, k].T @ spread_sides[:, j] + spread_sides[:, k].T @ mean_sides[:, j]
            )
            missing = self.maps[j] @ covariance @ self.maps[k].T
            rows, columns = slice(*self.edges[j : j + 2]), slice(*self.edges[k : k + 2])
            information[rows, columns] -= missing
            if j != k:
                information[columns, rows] -= missing.T

    def _subtract_categories(self, information: Floats) -> None:
        """The variance of the scores between a sale's possible categories."""
        weights, owners = self.posterior.weights, self.data.owners
        if weights is None:
            return
        open_rows = np.flatnonzero(np.bincount(owners)[owners] > 1)
        open_rows = open_rows[np.argsort(owners[open_rows], kind="stable")]
        sales = np.unique(owners[open_rows], return_inverse=True)[1]
        for part in np.split(
            open_rows, np.searchsorted(sales, np.arange(500, sales.max(initial=0), 500))
        ):
            scores = self._scores(part)
            weighted = scores * weights[part, None]
            means = _summed(weighted, np.unique(owners[part], return_inverse=True)[1])
            information -= weighted.T @ scores - means.T @ means


def _summed(rows: Floats, groups: Ints) -> Floats:
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    return np.asarray(members @ rows)


def slopes_over_correlations(moments: Floats, first: int, second: int) -> tuple[Floats, Floats]:
    """For two columns never seen together: each admissible correlation given the other
    attributes, and the coefficients that it implies. The response is the last column."""
    pair = np.array([first, second])
    others = np.setdiff1d(np.arange(len(moments) - 1), pair)
    mixed = moments[np.ix_(others, pair)]
    left = moments[np.ix_(pair, pair)] - mixed.T @ np.linalg.solve(
        moments[np.ix_(others, others)], mixed
    )
    correlations, slopes = [], []
    for correlation in np.linspace(-0.98, 0.98, 99):
        trial = moments.copy()
        trial[pair, pair[::-1]] += correlation * np.sqrt(left[0, 0] * left[1, 1]) - left[0, 1]
        found = np.linalg.solve(trial[:-1, :-1], trial[:-1, -1])
        if trial[-1, -1] - found @ trial[:-1, -1] > 0:
            correlations.append(correlation)
            slopes.append(found)
    return np.array(correlations), np.array(slopes)
