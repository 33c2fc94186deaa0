"""A list of dictionaries to a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import polars as pl

from comparand.reading.formats import limits, series
from comparand.reading.formats.raw import Raw
from comparand.reading.headers import key

Records: TypeAlias = Sequence[Mapping[str, Any]]


def from_records(source: str, records: Records) -> Raw:
    keys = dict.fromkeys(name for record in records for name in record)
    limits.check_shape(source, len(records), len(keys))
    if len({key(str(name)) for name in keys}) < len(keys):
        records = _in_one_spelling(records)
        keys = dict.fromkeys(name for record in records for name in record)
    columns = [(str(k), series.from_objects([record.get(k) for record in records])) for k in keys]
    raw, common = series.as_raw(source, columns), set(keys).intersection(*records)
    omitted = {
        header: [name not in record for record in records]
        for name, header in zip(keys, raw.cells.columns, strict=True)
        if name not in common
    }
    return replace(raw, omitted=pl.DataFrame(omitted))


def _in_one_spelling(records: Records) -> Records:
    """Keys that differ only in case or punctuation become one, unless a record has both."""
    usual: dict[str, str] = {}
    renamed = [{usual.setdefault(key(str(k)), k): x for k, x in r.items()} for r in records]
    return renamed if list(map(len, renamed)) == list(map(len, records)) else records
