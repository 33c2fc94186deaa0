"""What the web app's page calls each option, and what to say of one that the web lacks."""

from comparand.messages import as_flag

LABELS = {
    "price": "Price",
    "unit_price": "Price per unit of area",
    "area": "Living area",
    "date": "Date of sale",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "id": "Parcel or home id",
    "address": "Address",
    "description": "Description",
    "date_order": "Dates such as 01/02/2024",
    "decimal": "Decimal mark",
    "columns": "Headers, if the file has none",
    "crs": "System of projected x and y",
    "budget": "Budget",
    "want": "Wishes",
    "levels": "Area column",
}


def as_elsewhere(name: str, value: str | None) -> str:
    return f"{as_flag(name, value)} (on the command line)"


def as_control(name: str, value: str | None) -> str:
    """For the sales. The page has no control that changes how homes are read or valued."""
    if name in ("keep", "ignore"):
        return "the column's checkbox" if value is None else f"the checkbox of {value}"
    if name not in LABELS:
        return as_elsewhere(name, value)
    return f"“{LABELS[name]}”" if value is None else f"“{LABELS[name]}” set to {value}"
