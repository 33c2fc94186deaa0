"""The compiled heart of the comparables: covariances, weights and their gradient.

A home and its neighbours are SIZE points, the home last. Each point is a row of kernel features:
east, north, the error in those, then values whose capped absolute differences are distances. Each
position's error lies along an axis of its own, so it sets a point apart from all others. With d the
vector of distances between two points and x their attributes, their covariance is

    sum over terms m of amplitude[m] * exp(-rates[m] . d)  +  (slopes . x x') * exp(-rates[-1] . d)

plus each point's own noise. The weights are those of ordinary kriging, so they sum to one.
They solve C w + m = c, with C among the neighbours, c from them to the home and m a constant.
"""

from typing import Any

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import compiled

SIZE = 48
"""A multiple of the processor's vector width. By trial, twice as many gained nothing."""
NEIGHBOURS = SIZE - 1
# Pair (s, i) joins point i to point i + s + 1, wrapping round. That lists every pair in runs of
# SIZE, which the compiler vectorises; only the last run holds its pairs twice.
SHIFTS = SIZE // 2
PAIRS = SHIFTS * SIZE
# The factorisation carries two right-hand sides after the home's own column.
ONES, TARGET, WIDTH = SIZE, SIZE + 1, SIZE + 16
# Loops over features are unrolled by this much, so callers pad the features to a multiple of it.
# Terms are taken two at a time, so their number is even.
UNROLL = 4
# The three features of a position make one distance, so later distances are numbered this much lower.
SHIFT = 2

f32: Any = np.float32
# An unsigned index spares the check for a negative one, which would stop the vectoriser.
unsigned: Any = np.uint64


@compiled
def _covariances(
    points: Floats,
    caps: Floats,
    rates: Floats,
    amplitudes: Floats,
    slopes: Floats,
    distances: Floats,
    decays: Floats,
    products: Floats,
    pairs: Floats,
) -> None:
    """Fill `pairs` with covariances, and the other outputs with what the gradient needs."""
    for pair in range(PAIRS):
        products[pair] = 0
    for term in range(len(rates)):
        for pair in range(PAIRS):
            decays[term, pair] = 0
    for shift in range(SHIFTS):
        for i in range(SIZE):
            j, pair = unsigned(i + shift + 1), unsigned(shift * SIZE + i)
            east, north = points[0, i] - points[0, j], points[1, i] - points[1, j]
            errors = points[2, i] * points[2, i] + points[2, j] * points[2, j]
            distances[0, pair] = np.sqrt(east * east + north * north + errors)
    # A few distances at a time, which stay in the fastest cache while every term takes them.
    for c in range(0, len(caps), UNROLL):
        for feature in range(max(c, 1), c + UNROLL):
            values, row = points[feature + SHIFT], distances[feature]
            cap, slope = caps[feature], slopes[feature]
            for shift in range(SHIFTS):
                for i in range(SIZE):
                    j, pair = unsigned(i + shift + 1), unsigned(shift * SIZE + i)
                    row[pair] = min(abs(values[i] - values[j]), cap)
                    products[pair] += slope * values[i] * values[j]
        d0, d1, d2, d3 = distances[c], distances[c + 1], distances[c + 2], distances[c + 3]
        for term in range(0, len(rates), 2):
            row, other = decays[term], decays[term + 1]
            r, s = rates[term, c:], rates[term + 1, c:]
            r0, r1, r2, r3, s0, s1, s2, s3 = r[0], r[1], r[2], r[3], s[0], s[1], s[2], s[3]
            for pair in range(PAIRS):
                x0, x1, x2, x3 = d0[pair], d1[pair], d2[pair], d3[pair]
                row[pair] += r0 * x0 + r1 * x1 + r2 * x2 + r3 * x3
                other[pair] += s0 * x0 + s1 * x1 + s2 * x2 + s3 * x3
    for term in range(len(rates)):
        row = decays[term]
        for pair in range(PAIRS):
            # exp(-x) as a Taylor series of x/16, squared four times: libm's exp is not vectorised.
            x = min(row[pair], f32(16)) * f32(-1 / 16)
            y = f32(1 / 24) + x * (f32(1 / 120) + x * f32(1 / 720))
            y = f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * y)))
            y *= y
            y *= y
            y *= y
            row[pair] = y * y
    row = decays[len(amplitudes)]
    for pair in range(PAIRS):
        pairs[pair] = products[pair] * row[pair]
    for term in range(len(amplitudes)):
        row, amplitude = decays[term], amplitudes[term]
        for pair in range(PAIRS):
            pairs[pair] += amplitude * row[pair]


@compiled
def _factorise(matrix: Floats, row: Floats) -> None:
    """Overwrite the neighbours' rows with the upper Cholesky factor and its forward solves."""
    for j in range(NEIGHBOURS):
        for i in range(WIDTH):
            row[i] = matrix[j, i]
        whole = j - j % 4
        for k in range(0, whole, 4):
            a, b, c, d = matrix[k, j], matrix[k + 1, j], matrix[k + 2, j], matrix[k + 3, j]
            k0, k1, k2, k3 = unsigned(k), unsigned(k + 1), unsigned(k + 2), unsigned(k + 3)
            for i in range(WIDTH):
                row[i] -= (
                    a * matrix[k0, i] + b * matrix[k1, i] + c * matrix[k2, i] + d * matrix[k3, i]
                )
        for k in range(whole, j):
            a = matrix[k, j]
            for i in range(WIDTH):
                row[i] -= a * matrix[unsigned(k), i]
        scale = f32(1) / np.sqrt(max(row[j], f32(1e-9)))
        for i in range(WIDTH):
            matrix[j, i] = row[i] * scale if i >= j else f32(0)


@compiled
def _back_solve(matrix: Floats, column: int, multiple: float, solution: Floats) -> None:
    """Finish solving for the given right-hand side plus a multiple of the ones."""
    for i in range(SIZE):
        solution[i] = 0
    for j in range(NEIGHBOURS - 1, -1, -1):
        total = f32(0)
        for i in range(SIZE):
            total += matrix[j, i] * solution[i]
        solution[j] = (matrix[j, column] + multiple * matrix[j, ONES] - total) / matrix[j, j]


@compiled
def krige(
    sales: Floats,
    sale_noise: Floats,
    residuals: Floats,
    homes: Floats,
    home_noise: Floats,
    neighbours: Ints,
    caps: Floats,
    rates: Floats,
    amplitudes: Floats,
    slopes: Floats,
    weights: Floats,
    variances: Floats,
    truths: Floats,
    degrees_of_freedom: float,
    gradient: Floats,
    noise_gradient: Floats,
) -> None:
    """Write each home's weights and variance. A neighbour of -1 is absent and weighs nothing.

    Given `truths`, the homes' own residuals, also add up the gradient of their Student-t loss.
    Its rows are those of `rates`, then the amplitudes, then the slopes; `noise_gradient` gets
    each point's.

    sales (sale, feature), homes (home, feature), neighbours and weights (home, NEIGHBOURS),
    caps and slopes (distance), rates (term, distance), amplitudes (term - 1).
    """
    width, terms = len(caps), len(rates)
    points = np.empty((width + SHIFT, 2 * SIZE), f32)
    distances, decays = np.empty((width, PAIRS), f32), np.empty((terms, PAIRS), f32)
    products, pairs = np.empty(PAIRS, f32), np.empty(PAIRS, f32)
    matrix, row = np.zeros((SIZE, WIDTH), f32), np.empty(WIDTH, f32)
    contrast, alpha = np.empty(2 * SIZE, f32), np.empty(2 * SIZE, f32)
    total_amplitude = f32(0)
    for term in range(terms - 1):
        total_amplitude += amplitudes[term]

    for home in range(len(homes)):
        for i in range(SIZE):
            sale = max(neighbours[home, min(i, NEIGHBOURS - 1)], 0)
            source = sales[sale] if i < NEIGHBOURS else homes[home]
            own = total_amplitude + (sale_noise[sale] if i < NEIGHBOURS else home_noise[home])
            for feature in range(width + SHIFT):
                points[feature, i] = points[feature, i + SIZE] = source[feature]
            for feature in range(1, width):
                own += slopes[feature] * source[feature + SHIFT] * source[feature + SHIFT]
            matrix[i, i], matrix[i, ONES], matrix[i, TARGET] = own, 1, residuals[sale]
        _covariances(points, caps, rates, amplitudes, slopes, distances, decays, products, pairs)
        for shift in range(SHIFTS):
            step = shift + 1
            for i in range(SIZE - step):
                matrix[unsigned(i), unsigned(i + step)] = pairs[unsigned(shift * SIZE + i)]
            for i in range(SIZE - step, SIZE):
                matrix[unsigned(i + step - SIZE), unsigned(i)] = pairs[unsigned(shift * SIZE + i)]
        for i in range(NEIGHBOURS):
            if neighbours[home, i] < 0:
                for j in range(WIDTH):
                    matrix[i, j] = i == j
                for j in range(i):
                    matrix[j, i] = 0
        _factorise(matrix, row)

        ones = explained = reach = level = f32(0)
        for j in range(NEIGHBOURS):
            ones += matrix[j, ONES] * matrix[j, ONES]
            explained += matrix[j, NEIGHBOURS] * matrix[j, NEIGHBOURS]
            reach += matrix[j, ONES] * matrix[j, NEIGHBOURS]
            level += matrix[j, ONES] * matrix[j, TARGET]
        ones = max(ones, f32(1e-9))
        shortfall = f32(1) - reach
        variance = max(matrix[NEIGHBOURS, NEIGHBOURS] - explained, home_noise[home])
        variance += shortfall * shortfall / ones
        variances[home] = variance
        _back_solve(matrix, NEIGHBOURS, shortfall / ones, contrast)
        for j in range(NEIGHBOURS):
            weights[home, j] = contrast[j]
        if not len(truths):
            continue

        error = truths[home]
        for j in range(NEIGHBOURS):
            error -= contrast[j] * residuals[max(neighbours[home, j], 0)]
        pull = f32((degrees_of_freedom + 1) / (degrees_of_freedom * variance + error * error))
        by_variance = (f32(1) - pull * error * error) / (f32(2) * variance)
        _back_solve(matrix, TARGET, -level / ones, alpha)
        # With u = (weights, -1), the loss's derivative in the covariance matrix is u a', where a
        # mixes u and alpha: rank two once it is made symmetric.
        contrast[NEIGHBOURS] = -1
        for i in range(SIZE):
            alpha[i] = alpha[i + SIZE] = by_variance * contrast[i] + pull * error * alpha[i]
            contrast[i + SIZE] = contrast[i]
            noise_gradient[home, i] = contrast[i] * alpha[i]
        _accumulate(points, amplitudes, distances, decays, products, contrast, alpha, gradient)


@compiled
def _accumulate(
    points: Floats,
    amplitudes: Floats,
    distances: Floats,
    decays: Floats,
    products: Floats,
    left: Floats,
    right: Floats,
    gradient: Floats,
) -> None:
    """Add the gradient of one loss whose derivative in the covariance matrix is left right'."""
    terms = len(decays)
    by_pair, by_decay = np.empty(PAIRS, f32), np.empty(PAIRS, f32)
    for shift in range(SHIFTS):
        share = f32(0.5 if shift == SHIFTS - 1 else 1)
        for i in range(SIZE):
            j, pair = unsigned(i + shift + 1), unsigned(shift * SIZE + i)
            by_pair[pair] = share * (left[i] * right[j] + left[j] * right[i])
    diagonal = f32(0)
    for i in range(SIZE):
        diagonal += left[i] * right[i]
    for term in range(terms):
        total = diagonal
        for pair in range(PAIRS):
            by_decay[pair] = by_pair[pair] * decays[term, pair]
            total += by_decay[pair]
        if term < terms - 1:
            gradient[terms, term] += total
            amplitude = amplitudes[term]
        else:
            amplitude = f32(1)
            for feature in range(1, len(distances)):
                values, total = points[feature + SHIFT], f32(0)
                for i in range(SIZE):
                    total += left[i] * right[i] * values[i] * values[i]
                for shift in range(SHIFTS):
                    for i in range(SIZE):
                        j, pair = unsigned(i + shift + 1), unsigned(shift * SIZE + i)
                        total += by_decay[pair] * values[i] * values[j]
                gradient[terms + 1, feature] += total
            for pair in range(PAIRS):
                by_decay[pair] *= products[pair]
        for feature in range(len(distances)):
            total = f32(0)
            for pair in range(PAIRS):
                total += by_decay[pair] * distances[feature, pair]
            gradient[term, feature] -= amplitude * total
