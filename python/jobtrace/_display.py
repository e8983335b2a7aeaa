"""Tables as text and as HTML."""

from html import escape

from . import _native

Columns = list[tuple[bool, list[str]]]


def _cells(table: _native.Table, most: int) -> Columns:
    """All rows, or if there are more than `most`, the first and last five."""
    count = len(table)
    if count <= most:
        return table.cells(range(count))
    columns = table.cells([*range(5), *range(count - 5, count)])
    return [(right, [*cells[:6], "…", *cells[6:]]) for right, cells in columns]


def text(title: str, table: _native.Table, most: int) -> str:
    body = _native.Table.lay_out(_cells(table, most)) if len(table) else ""
    return "\n".join([title, *body.splitlines(), *(f"note: {note}" for note in table.notes)])


def html(title: str, table: _native.Table, most: int) -> str:
    columns = _cells(table, most) if len(table) else []

    def row(tag: str, at: int) -> str:
        sides = ((("left", "right")[right], escape(cells[at])) for right, cells in columns)
        each = (f'<{tag} style="text-align:{side};white-space:nowrap">{cell}</{tag}>' for side, cell in sides)
        return f"<tr>{''.join(each)}</tr>"

    body = "".join(row("td", at) for at in range(1, len(columns[0][1]))) if columns else ""
    notes = "".join(f"<br><small>note: {escape(note)}</small>" for note in table.notes)
    # The classes keep Jupyter from reading dollar signs in a log's text as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto"><small>{escape(title)}</small>'
        f"<table><thead>{row('th', 0)}</thead><tbody>{body}</tbody></table>{notes.removeprefix('<br>')}</div>"
    )
