"""How a class says what a model file holds of it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stored:
    """Marks a dataclass field as saved: `knots: Annotated[Floats, Stored("knots", "knot")]`.

    The key belongs to the file format, so the field may be renamed freely.
    """

    key: str
    axes: str = ""
    """An array's axes, as in "fold, knot". In one object, one name means one length."""
