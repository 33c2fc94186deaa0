"""The smaller stages, each against another library or a simulation with a known answer."""

import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import GROWTH, simulate
from scipy import stats
from sklearn.linear_model import LinearRegression

import comparand as cp
from comparand.sales import DAYS_PER_YEAR
from comparand.valuation.additive import selection
from comparand.valuation.additive.unknowns import terms
from comparand.valuation.folds import ALL_FOLDS
from comparand.valuation.inputs.history import History
from comparand.valuation.outputs.own_sales import FADING_YEARS, Persistence


def test_the_expected_effect_of_an_unknown_area_is_its_regression_on_the_rest(model):
    kriging, encoder = model.fitted.engine.kriging, model.fitted.encoder
    sales = kriging.sales.in_fold(ALL_FOLDS)
    hidden = np.zeros(sales.unknown.shape, bool)
    hidden[:, encoder.area] = True
    found = kriging.unknowns.regress(
        kriging.additive, encoder.forget(sales, hidden, np.zeros(len(sales), bool))
    )
    every = terms(kriging.additive, sales)
    rest = np.delete(every, [encoder.area, len(encoder.names) + encoder.area], axis=1)
    oracle = LinearRegression().fit(rest, every[:, encoder.area]).predict(rest)
    assert np.std(found.expected - oracle) < 0.1 * np.std(oracle)
    assert kriging.unknowns.usual_variance * np.expm1(found.ignorance) == pytest.approx(
        np.var(every[:, encoder.area] - oracle), rel=0.1
    )


@given(seed=st.integers(0, 999), levels=st.integers(2, 9))
def test_a_columns_p_value_is_that_of_the_analysis_of_variance(seed, levels):
    random = np.random.default_rng(seed)
    groups = np.arange(90) % levels
    target = random.normal(size=90) + 0.1 * groups
    oracle = stats.f_oneway(*(target[groups == k] for k in range(levels))).pvalue
    found = selection._log_p_value(groups, None, target - target.mean())
    assert found == pytest.approx(np.log(oracle), abs=1e-6)


@given(seed=st.integers(0, 999))
def test_the_columns_kept_are_benjamini_and_hochbergs(seed):
    p_values = np.random.default_rng(seed).random(40) ** 6
    oracle = stats.false_discovery_control(p_values) <= selection.FALSE_DISCOVERIES
    assert selection._discoveries(np.log(p_values), 40).tolist() == oracle.tolist()


def test_a_slight_effect_is_found_among_500_columns_of_noise():
    noise = np.random.default_rng(1).normal(size=(501, 1000)).round(2)
    sales = (
        simulate(1000).drop("truth").hstack(pl.DataFrame({f"x{k}": x for k, x in enumerate(noise)}))
    )
    sales = sales.with_columns(pl.col("price") * (0.02 * pl.col("x500")).exp())
    kept = set(selection.select_attributes(cp.read_sales(sales)))
    assert {"area", "age", "kind", "x500"} <= kept
    assert len(kept) <= 8


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_the_lasting_share_of_an_error_is_recovered_and_flips_are_ignored(share):
    random, count = np.random.default_rng(0), 6000
    first, noise = random.normal(size=(2, count))
    waits = np.where(np.arange(count) % 3, random.uniform(1, 8, count), 0.3)
    kept = np.where(waits < 1, -0.5, share * np.exp(-waits / FADING_YEARS))
    second = kept * first + np.sqrt(1 - kept**2) * noise
    parcels, years = np.tile(np.arange(count), 2), np.r_[np.zeros(count), waits]
    found = Persistence.fit(parcels, years, np.r_[first, second])
    assert found.share == pytest.approx(share, abs=0.04)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-3, 3)), min_size=1, unique=True))
def test_a_parcels_sales_around_a_day_match_a_plain_search(sales):
    parcels, days = np.array(sales).T
    history = History(parcels, days / DAYS_PER_YEAR, np.zeros(len(sales), bool))
    for parcel, found in enumerate(np.transpose(history.around(np.arange(5), np.zeros(5)))):
        own = {day: place for place, (its, day) in enumerate(sales) if its == parcel}
        before = max((day for day in own if day < 0), default=None)
        after = min((day for day in own if day > 0), default=None)
        assert found.tolist() == [own.get(day, -1) for day in (before, 0, after)]


def test_a_change_in_which_homes_have_coordinates_is_no_change_in_prices():
    sales, random = simulate(5000, years=2), np.random.default_rng(0)
    is_flat, draws = random.random(5000) < 0.5, random.random(5000)
    is_late = (sales["sale_date"] > datetime.date(2021, 11, 1)).to_numpy()
    has_place = (draws > 0.15) & ~(is_late & is_flat)
    sales = sales.select(
        "sale_date",
        "area",
        pl.col("price") * np.where(is_flat, 0.8, 1) * (12 * (pl.col("latitude") - 48)).exp(),
        pl.when(pl.Series(has_place)).then(pl.col("latitude", "longitude")),
    )
    index = cp.fit(sales).fitted.engine.kriging.additive.index
    end = sales["sale_date"].to_physical().max() / DAYS_PER_YEAR
    before, after = index.at(np.array([end - 1, end]), np.full(2, ALL_FOLDS))
    # The late sales that have coordinates are 12% dearer than the earlier ones.
    assert after - before == pytest.approx(GROWTH, abs=0.02)
