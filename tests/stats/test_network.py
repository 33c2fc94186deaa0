"""The network and its optimiser, against plain numpy, finite differences and scikit-learn."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import huber
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer

from comparand.stats import network
from comparand.stats.adam import Adam
from comparand.stats.network import CORNER, HUBER, ORDER, Examples, Network, Pairs


def random_network(sizes, random):
    weights = tuple(random.normal(0, 0.5, shape).astype(np.float32) for shape in pairwise(sizes))
    return Network(weights, tuple(random.normal(0, 0.5, n).astype(np.float32) for n in sizes[1:]))


def forward(weights, biases, rows):
    for weight, bias in zip(weights[:-1], biases, strict=False):
        rows = (np.exp(np.arcsinh(rows @ weight + bias)) - 1) / 2
    return (rows @ weights[-1] + biases[-1])[..., 0]


@given(st.lists(st.integers(1, 11), min_size=1, max_size=3), st.integers(1, 40))
def test_predictions_match_plain_numpy(sizes, count):
    random = np.random.default_rng(count)
    net, rows = random_network([*sizes, 1], random), random.normal(size=(count, sizes[0]))
    np.testing.assert_allclose(net.predict(rows), forward(net.weights, net.biases, rows), atol=2e-5)
    assert net.predict(rows[-1:]) == net.predict(rows)[-1]


def test_the_gradient_matches_finite_differences_of_the_stated_loss():
    random = np.random.default_rng(0)
    net, found = (random_network([5, 6, 4, 1], random) for _ in range(2))

    def draw(*shape):
        return random.normal(size=shape).astype(np.float32)

    examples = Examples(draw(30, 5), draw(30), np.exp(draw(30) / 3))
    pairs = Pairs(draw(12, 2, 5), draw(12) / 5, np.exp(draw(12, 2) / 3))
    net.gradient(*network._loss(examples, pairs), found)
    weights, biases = ([x.astype(float) for x in part] for part in (net.weights, net.biases))

    def loss():
        misses = forward(weights, biases, examples.rows) - examples.targets / examples.gains
        first, second = (pairs.gains * forward(weights, biases, pairs.rows)).T
        shortfalls = np.maximum(second - first - pairs.leads, 0)
        fit = np.mean(examples.gains * huber(HUBER, misses)) / HUBER
        return fit + ORDER * np.mean(huber(CORNER, shortfalls)) / CORNER

    for array, slopes in zip(weights + biases, found.weights + found.biases, strict=True):
        for place in np.ndindex(array.shape):
            array[place] += 1e-6
            above = loss()
            array[place] -= 2e-6
            assert slopes[place] == pytest.approx((above - loss()) / 2e-6, abs=1e-4)
            array[place] += 1e-6


def test_training_finds_the_median_of_a_known_function():
    random = np.random.default_rng(0)
    rows = random.normal(size=(6000, 3)).astype(np.float32)
    truth = np.abs(rows[:, 0]) + 0.5 * rows[:, 1] * rows[:, 2]
    targets = truth + random.normal(0, 0.3, 6000) + 20 * (random.random(6000) < 0.03)
    examples = Examples(rows, targets.astype(np.float32), np.ones(6000, np.float32))
    net = network.train(examples, np.arange(5000), (32, 16), 30, random, 1e4)
    assert np.abs(net.predict(rows[5000:]) - truth[5000:]).mean() < 0.1


def test_adam_matches_scikit_learns():
    ours, theirs = np.array([3.0, -2, 0.5]), [np.array([3.0, -2, 0.5])]
    adam = Adam(ours, (0.9, 0.99), 1e-12)
    oracle = AdamOptimizer(theirs, 0.05, 0.9, 0.99, 1e-12)
    for _ in range(50):
        adam.step(ours**3 - 1, 0.05)
        oracle.update_params(theirs, [theirs[0] ** 3 - 1])
    np.testing.assert_allclose(ours, theirs[0], rtol=1e-8)
