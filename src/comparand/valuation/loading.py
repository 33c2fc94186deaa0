"""Opening a model file, and fitting it again where its release's engine is gone."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from comparand.reading.inference.expectations import with_expectations
from comparand.reading.screening.slips import stray_dates
from comparand.valuation.fitted import Fitted
from comparand.valuation.inputs.training_set import TrainingSet
from comparand.valuation.model import Model
from comparand.valuation.storage import archive
from comparand.writing import PathLike


def load(path: PathLike) -> Model:
    """Open a model file of this release or any earlier one."""
    file = Path(path).expanduser()
    found = archive.load(file, Fitted, TrainingSet)
    if isinstance(found, Fitted):
        return Model(found, (file,))
    from comparand.valuation.fitting import fit_training_set

    notice = (
        f"{file.name} is from an earlier Comparand, and was fitted again from its sales, so its values "
        "differ a little from that release's. To skip the wait, save it anew with 'comparand upgrade'."
    )
    return Model(fit_training_set(_as_read_today(found), str(file)), (file,), (notice,))


def _as_read_today(old: TrainingSet) -> TrainingSet:
    """With what today's reader would have found in the same sales."""
    facts = old.facts.with_columns(pl.when(~stray_dates(old.facts["date"])).then("date"))
    return replace(old, facts=facts, layout=with_expectations(old.layout, facts, old.attributes))
