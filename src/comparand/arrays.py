"""Names for the kinds of array that the numerical code passes around."""

from typing import Any

import numpy as np

# Spelt out, since a model file is read back by these types and NDArray hides its own from NumPy 2.5 on.
Floats = np.ndarray[Any, np.dtype[np.floating[Any]]]
Ints = np.ndarray[Any, np.dtype[np.integer[Any]]]
Flags = np.ndarray[Any, np.dtype[np.bool_]]
