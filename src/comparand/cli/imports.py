"""Sparing a command the imports that it does not need."""

import sys
from contextlib import suppress


def import_bare_lightgbm() -> None:
    """LightGBM imports scikit-learn and pandas if it can, which is a fifth of a small fit's time."""
    hidden = [name for name in ("sklearn", "pandas") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        # The fit itself says how to install a missing OpenMP.
        with suppress(OSError):
            import lightgbm  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
