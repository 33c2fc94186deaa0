"""From a user's file to typed, screened `Sales`. Only this package sees raw text.

A recipe says how a file is read. `opening` gathers what is stated and gives a table of cells;
`inference` decides the rest from the values, with the headers' `vocabulary` as a prior; `sifting` and
`attributes` apply those decisions through `screening`; and `record` writes them all back as a recipe.
"""

from comparand.reading.formats.files import Source
from comparand.reading.homes_file import as_homes, read_homes
from comparand.reading.sales_file import read_sales

__all__ = ["Source", "as_homes", "read_homes", "read_sales"]
