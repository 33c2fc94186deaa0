"""One contract for every model."""

import numpy as np
import polars as pl
import pytest
from markets import simulate, unsold
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import comparand as cp
from comparand.evidence.estimators import standard_models

SALES, HOMES = simulate(600).drop("truth"), simulate(150, seed=1, first_id=10**6)


@pytest.fixture(scope="module", params=standard_models())
def fitted(request):
    return standard_models()[request.param].fit(SALES)


def test_it_beats_the_median(fitted):
    assert fitted.score(unsold(HOMES), HOMES["price"]) > 0.5


def test_a_clone_is_unfitted_and_fits_alike_from_x_and_y(fitted):
    fresh = clone(fitted)
    with pytest.raises(NotFittedError):
        fresh.predict(unsold(HOMES))
    fresh.fit(SALES.drop("price").to_pandas(), SALES["price"])
    np.testing.assert_allclose(
        fresh.predict(unsold(HOMES).to_pandas()), fitted.predict(unsold(HOMES))
    )


def test_a_row_is_priced_alone_as_in_company_and_its_price_is_not_read(fitted):
    np.testing.assert_allclose(fitted.predict(HOMES[7]), fitted.predict(unsold(HOMES))[7:8])


def test_gaps_and_unseen_labels_get_a_price(fitted):
    odd = unsold(HOMES).with_columns(kind=pl.lit("igloo"), age=None, latitude=None, sale_date=None)
    assert (fitted.predict(odd) > 0).all()


def test_scikit_learn_tools():
    pipeline = make_pipeline(FunctionTransformer(), cp.ValuationRegressor())
    assert (
        cross_val_score(pipeline, SALES.drop("price").to_pandas(), SALES["price"], cv=2).min() > 0.9
    )
    array = SALES.select("area", "age").to_numpy()
    assert cp.ValuationRegressor().fit(array, SALES["price"]).score(array, SALES["price"]) > 0.6


def test_the_forest_finds_and_drops_noise():
    table = SALES.select("price", "area", "age", noise=np.random.default_rng(0).random(600))
    assert cp.ForestRegressor().fit(table).importance_["variable"].to_list() == [
        "area",
        "age",
        "noise",
    ]
    assert cp.ForestRegressor(eliminate=True).fit(table).path_["weakest"].to_list() == [
        "noise",
        "age",
    ]


def test_compare_ranks_the_models():
    found = cp.compare(SALES, folds=3).models
    errors = dict(found.select("name", "mdape").rows())
    assert len(errors) == 11
    assert errors["log gam"] < errors["log ols"] < errors["forest"]
    assert errors["valuation"] < errors["log ols"]
    assert found["mdape_spread"].min() > 0
