import os

import pytest
from hypothesis import settings
from markets import simulate

import comparand as cp

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def market():
    return simulate(2500)


@pytest.fixture(scope="session")
def homes():
    return simulate(800, seed=1, first_id=10**6)


@pytest.fixture(scope="session")
def model(market):
    return cp.fit(market.drop("truth"))


@pytest.fixture(scope="session")
def ames():
    return cp.read_sales(cp.ames())
