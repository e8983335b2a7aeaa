"""What jobtrace knows."""

from . import _native
from ._table import Table


class _Listing(Table):
    _SHOWN = 1000


def list(topic: str) -> Table:
    """The "formats", "policies", "tables", "plots" or "columns", each with what it is."""
    return _Listing(_native.listing(topic))
