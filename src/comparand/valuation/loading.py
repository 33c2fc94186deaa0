"""Opening a model file, and fitting it again where its release's engine is gone."""

from dataclasses import replace
from pathlib import Path

from comparand.valuation.inputs.training_set import TrainingSet
from comparand.valuation.model import Model
from comparand.valuation.storage import archive
from comparand.writing import PathLike


def load(path: PathLike) -> Model:
    """Open a model file of this release or any earlier one."""
    file = Path(path).expanduser()
    found = archive.load(file, Model, TrainingSet)
    if isinstance(found, TrainingSet):
        from comparand.valuation.fitting import fit_training_set

        found = fit_training_set(found, str(file))
    return replace(found, inputs=(file,))
