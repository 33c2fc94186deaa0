import sys

import assesspy
import pandas as pd

from benchmarks.measure import call


def study(values, prices):
    points = [
        measure(values, prices)
        for measure in (assesspy.cod, assesspy.prd, assesspy.prb, assesspy.mki)
    ]
    intervals = [
        measure(values, prices, nboot=100) for measure in (assesspy.cod_ci, assesspy.prd_ci)
    ]
    return points, intervals, assesspy.prb_ci(values, prices)


if __name__ == "__main__":
    sales = pd.read_csv(sys.argv[1]).query("ASSESSED_VALUE > 0 and SALE_PRICE > 0").reset_index()
    print(call(lambda: study(sales["ASSESSED_VALUE"], sales["SALE_PRICE"]), 1)[1].cpu)
