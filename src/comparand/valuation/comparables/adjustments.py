"""What turns a sale's price into an estimate of a home's: the lines of the comparables grid."""

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.valuation.additive.unknowns import terms
from comparand.valuation.comparables.regression_kriging import RegressionKriging
from comparand.valuation.inputs.encoding import Encoded


def adjustments(
    kriging: RegressionKriging, homes: Encoded, sales: Ints, are_own: bool = False
) -> Floats:
    """(pair, line), in log price, from each sale to the home beside it: the date, each attribute, each text.

    An attribute that is not known is not adjusted for, and those that are known answer for what
    usually comes with them. A home's own sale is adjusted only for what is known to have changed.
    """
    additive, sold = kriging.additive, kriging.sales[sales].in_fold(homes.folds)
    attributes, numbers = homes.unknown.shape[1], homes.numbers.shape[1]
    differences = terms(additive, homes) - terms(additive, sold)
    lines = differences[:, :attributes].copy()
    date = additive.price_level(homes) - additive.price_level(sold)
    if are_own:
        lines[:, :numbers][homes.missing | sold.missing] = 0
    else:
        unknowns = kriging.unknowns
        contrasts = unknowns.regress(additive, homes).contrasts
        date += (contrasts * (unknowns.means_of(homes) - unknowns.means_of(sold))).sum(axis=1)
        implied = -contrasts * differences
        lines += implied[:, :attributes]
        lines[:, :numbers] += implied[:, attributes:]
    lines[homes.unknown] = 0
    texts = kriging.text_adjustments(homes, sales[:, None])[:, 0]
    if are_own:
        # New words for the same home are no change to it.
        texts[:] = 0
    return np.column_stack([date, lines, texts])
