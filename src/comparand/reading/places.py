"""The market's centre: as the user gave it, or else found from the sales."""

import re

import numpy as np

from comparand import geo
from comparand.errors import ComparandError
from comparand.messages import option
from comparand.sales import Homes


def centre_of(homes: Homes, given: str | geo.Point | None) -> geo.Point | None:
    """None if the homes have no coordinates."""
    if given is None:
        if not homes.has("latitude"):
            return None
        latitude, longitude = homes.numbers("latitude"), homes.numbers("longitude")
        rows = np.flatnonzero(~np.isnan(latitude))[:: 1 + len(homes) // 50_000]
        return geo.middle(latitude[rows], longitude[rows])
    if not homes.has("latitude"):
        raise ComparandError(f"{option('centre')} needs coordinates, and {homes.source} has none.")
    text = given if isinstance(given, str) else ",".join(f"{float(part):f}" for part in given)
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if len(numbers) != 2 or abs(numbers[0]) > 90 or abs(numbers[1]) > 180:
        raise ComparandError(
            f"{option('centre')} {given!r} must be a latitude and a longitude, as in 39.9,116.4."
        )
    return numbers[0], numbers[1]
