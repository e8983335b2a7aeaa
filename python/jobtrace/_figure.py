"""Figures."""

from typing import Literal

from . import _native
from ._table import Path

Picture = Literal["svg", "png", "pdf"]


class Figure:
    """A figure. It shows itself in a notebook."""

    def __init__(self, native: _native.Figure) -> None:
        self._handle = native

    @property
    def notes(self) -> list[str]:
        """What it assumes and leaves out."""
        return self._handle.notes

    def render(self, to: Picture = "svg") -> bytes:
        """The content of its file."""
        return self._handle.render(to)

    def save(self, path: Path, to: Picture | None = None) -> None:
        """Writes it as SVG, PNG or PDF, by the extension or by `to`."""
        self._handle.save(path, to)

    def __repr__(self) -> str:
        return "<jobtrace.Figure: save it with .save(path)>"

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()
