"""Data frames of other libraries."""

import sys
from typing import Any, Protocol

from . import _native
from ._errors import InputError, UsageError


class Frame(Protocol):
    """A pandas or Polars frame, an Arrow table, a DuckDB relation, or whatever else gives an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def native_frame(frame: Any) -> _native.Frame:
    if not hasattr(frame, "__arrow_c_stream__"):
        raise UsageError(f"this {type(frame).__name__} is no data frame\nhint: pass one of pandas, Polars or Arrow")
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        # An index with no name, as filtering leaves behind, would become a column.
        frame = frame.reset_index(drop=not any(name and name not in frame for name in frame.index.names))
    polars = sys.modules.get("polars")
    if polars and isinstance(frame, polars.DataFrame) and polars.Null in frame.dtypes:
        # Polars gives such columns a buffer, which Arrow's interface forbids.
        frame = frame.cast({polars.Null: polars.String})
    try:
        capsule = frame.__arrow_c_stream__()
    except (TypeError, ValueError, OverflowError, NotImplementedError) as cause:
        raise InputError(f"the frame cannot be read ({cause})\nhint: give each column one name and one type") from cause
    return _native.Frame(capsule)
