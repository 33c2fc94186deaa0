"""From a user's file to typed, screened `Sales`. Only this package sees raw text."""

from comparand.options import Reading
from comparand.reading.formats.files import Source
from comparand.reading.homes_file import as_homes, read_homes
from comparand.reading.sales_file import read_sales

__all__ = ["Reading", "Source", "as_homes", "read_homes", "read_sales"]
