"""Linear splines: piecewise-linear functions, given by their heights at knots."""

from typing import Any

import numpy as np

from comparand.arrays import Floats, Ints


def locate(knots: Floats, x: Floats) -> tuple[Ints, Floats]:
    """The knot to the left of each x, and how far x lies towards the next."""
    place = np.interp(x, knots, np.arange(len(knots)))
    left = np.minimum(place.astype(np.int32), len(knots) - 2)
    return left, place - left


def basis(knots: Floats, x: Floats) -> Any:
    """The sparse (x, knot) matrix that takes the heights to the function's values at x."""
    from scipy import sparse

    left, share = locate(knots, x)
    values, columns = np.column_stack([1 - share, share]), np.column_stack([left, left + 1])
    entries = (values.ravel(), columns.ravel(), np.arange(0, 2 * len(x) + 1, 2, dtype=np.int32))
    matrix = sparse.csr_array(entries, (len(x), len(knots)))
    matrix.eliminate_zeros()
    return matrix
