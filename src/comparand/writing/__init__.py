"""Writing files: whole or not at all, never over an input, and with text kept as text."""

from comparand.writing.failures import failures_explained
from comparand.writing.files import PathLike, check_target, whole_file
from comparand.writing.scratch import clear_abandoned
from comparand.writing.tables import TABLE_SUFFIXES, write_csv, write_table

__all__ = [
    "TABLE_SUFFIXES",
    "PathLike",
    "check_target",
    "clear_abandoned",
    "failures_explained",
    "whole_file",
    "write_csv",
    "write_table",
]
