"""The valuation model. `docs/valuation.md` gives its equations and their sources.

    log value = price level + linear predictor + texts + sum of weight[i] * residual[i] + correction

The folders follow the order of the work:

    inputs       homes as arrays, with what their addresses hold, and which of them are one parcel
    additive     the linear predictor of the attributes, the effects of texts, and the price level
    comparables  the sales i that are like a home, and their kriging weights
    correction   networks and trees that correct the estimate from what those sales show
    outputs      intervals, notes, the table of values and the comparables grid
    storage      the model file

`engine` wires the stages, for fitting and valuing alike. A module named `...fitting` learns a stage,
and only those import SciPy's solvers or LightGBM, which valuing does without.

A comment such as (home, attribute) gives an array's axes. A constant marked "by trial" was set on
the training sales of the benchmark markets.
"""
