"""One offline HTML page from any set of results."""

from comparand.reporting.page import Report, Section, report

__all__ = ["Report", "Section", "report"]
