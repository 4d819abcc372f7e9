"""Reads Parquet as rows of Python's values."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow
import pyarrow.parquet
from pyarrow import types

from onefold.clustering.errors import InputError


def parquet_rows(file: IO[bytes], name: str) -> Iterator[tuple[list[str], tuple[Any, ...]]]:
    """Each with the names of the columns."""
    try:
        # In nanoseconds, a date such as 9999-12-31 would wrap around.
        table = pyarrow.parquet.ParquetFile(
            file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        names = [column for column in table.schema_arrow.names if not column.startswith("__index_level_")]
        for batch in table.iter_batches(1_000, columns=names):
            yield from ((batch.column_names, row) for row in zip(*map(_values, batch.columns), strict=True))
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not Parquet that can be read: {error}") from None


def _values(column: Any) -> list[Any]:
    if (coarser := _in_microseconds(column.type)) != column.type:
        column = column.cast(coarser, safe=False)
    try:
        return list(column.to_pylist())
    except OverflowError:
        return list(map(_if_it_fits, column))


def _if_it_fits(scalar: Any) -> Any:
    try:
        return scalar.as_py()
    except OverflowError:  # a date past the year 9999, which stands for "never"
        return None


def _in_microseconds(type: Any) -> Any:
    """Python's times go no finer."""
    if getattr(type, "unit", None) == "ns":
        if types.is_timestamp(type):
            return pyarrow.timestamp("us", type.tz)
        return pyarrow.time64("us") if types.is_time(type) else pyarrow.duration("us")
    if types.is_struct(type):
        return pyarrow.struct([field.with_type(_in_microseconds(field.type)) for field in type])
    if types.is_map(type):
        item = _in_microseconds(type.item_type)
        return type if item == type.item_type else pyarrow.map_(type.key_type, item)
    if types.is_list(type) or types.is_large_list(type) or types.is_fixed_size_list(type):
        item = _in_microseconds(type.value_type)
        return type if item == type.value_type else pyarrow.large_list(item)
    return type
