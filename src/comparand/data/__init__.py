"""The files that ship with the package."""

from pathlib import Path

FOLDER = Path(__file__).parent


def ames() -> Path:
    """The path of 2,930 sales in Ames, Iowa, from 2006 to 2010; LICENSE-ames.txt has the credit."""
    return FOLDER / "ames.csv.gz"
