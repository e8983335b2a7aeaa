"""Tables, and the results that are tables with more to them."""

from __future__ import annotations

import json
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from . import _display, _native
from ._frames import Frame, native_frame

if TYPE_CHECKING:
    import pandas
    import polars

    from ._trace import Trace

Path: TypeAlias = str | PathLike[str]


class Tabular:
    """What traces and tables have in common."""

    _SHOWN = 20

    def _rows(self) -> _native.Table:
        raise NotImplementedError

    def _title(self) -> str:
        raise NotImplementedError

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._rows().columns

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's PyCapsule interface, through which Polars, pyarrow, DuckDB and others take the rows."""
        return self._rows().arrow()

    def to_arrow(self) -> Any:
        """As a `pyarrow.Table`. That of a trace keeps its platform and clock in the schema's metadata."""
        import pyarrow

        return pyarrow.table(self)

    def to_pandas(self) -> pandas.DataFrame:
        """As a pandas frame, which needs pyarrow too. Lengths of time are seconds."""
        frame: pandas.DataFrame = self.to_arrow().to_pandas()
        return frame

    def to_polars(self) -> polars.DataFrame:
        """As a Polars frame. Lengths of time are seconds."""
        import polars

        return polars.DataFrame(self)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return _display.text(self._title(), self._rows(), self._SHOWN)

    def _repr_html_(self) -> str:
        return _display.html(self._title(), self._rows(), self._SHOWN)


class Table(Tabular):
    """The result of an analysis: named columns of equal length."""

    def __init__(self, frame: Frame | _native.Table) -> None:
        """The table of a pandas, Polars or Arrow frame."""
        self._handle = frame if isinstance(frame, _native.Table) else _native.Table.of_frame(native_frame(frame))

    @property
    def notes(self) -> list[str]:
        """Every assumption and repair behind it."""
        return self._handle.notes

    def write(self, path: Path, **options: Any) -> None:
        """Writes it as CSV, JSON or Parquet, by the extension or by `to`. Also takes `columns` and `time`."""
        self._handle.write(path, options)

    def __len__(self) -> int:
        return len(self._handle)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._handle.equals(other._handle)

    def _rows(self) -> _native.Table:
        return self._handle

    def _title(self) -> str:
        return f"Table of {len(self):,} row{'s' * (len(self) != 1)}"


class Comparison(Table):
    """A row for each schedule that was compared."""

    _SHOWN = 100

    summaries: list[dict[str, Any]]
    """The full summary of each row."""
    schedules: dict[str, Trace]
    """With `keep=True`, each schedule under its label, ready for `jobtrace.plot` and `jobtrace.report`."""

    def __init__(self, native: _native.Table, summaries: list[dict[str, Any]], schedules: dict[str, Trace]) -> None:
        super().__init__(native)
        self.summaries = summaries
        self.schedules = schedules


class Findings(Table):
    """The answer of `explain`, `plan` or `what_if`. It shows as in a terminal, and its rows are those of `-o`."""

    details: dict[str, Any]
    """All that `--json` gives; `findings["answer"]` is short for `findings.details["answer"]`."""

    def __init__(self, native: _native.Table, details: str, text: str) -> None:
        super().__init__(native)
        self.details = json.loads(details)
        self._text = text

    def __getitem__(self, key: str) -> Any:
        return self.details[key]

    def __repr__(self) -> str:
        return "\n".join([self._text.rstrip(), *(f"note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


class Verdict(Table):
    """Whether a schedule is possible, in which case it is true. Its rows are the first violations of each check."""

    counts: dict[str, int]
    """How many violations each check found."""

    def __init__(self, native: _native.Table, counts: dict[str, int]) -> None:
        super().__init__(native)
        self.counts = counts

    @property
    def valid(self) -> bool:
        """Whether nothing is wrong."""
        return not self.counts

    def __bool__(self) -> bool:
        return self.valid

    def _title(self) -> str:
        counts = ", ".join(f"{count:,} {check}" for check, count in self.counts.items())
        return "The schedule is possible" if self.valid else f"The schedule is not possible ({counts})"
