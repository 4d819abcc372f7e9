"""An audit as text, and as HTML."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from onefold.clustering.audit.report import Audit, SharedValue

_BAR = 30  # characters
_STYLE = """
.onefold { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff }
.onefold { max-width: 60rem; margin: auto; padding: 1rem }
.onefold h2 { font-size: 1.1rem; margin: 1.8rem 0 0.4rem }
.onefold li:first-child { font-weight: 600 }
.onefold table { border-collapse: collapse; width: 100% }
.onefold th, .onefold td { text-align: left; padding: 0.2rem 1rem 0.2rem 0; border-bottom: 1px solid #e3e7ed }
.onefold td { overflow-wrap: anywhere }
.onefold .number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.onefold .chart { width: 50% }
.onefold svg { display: block }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_COLOURS = ("#2563b0", "#d9822b")  # of a chart's first and second column of numbers


class _Section(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[str | int, ...]]
    is_chart: bool = False  # of its numbers


def _sections(audit: Audit) -> Iterator[_Section]:
    def values(title: str, found: list[SharedValue]) -> _Section:
        rows = [(each.field, each.value, each.entities, ", ".join(each.examples)) for each in found]
        return _Section(title, ("Field", "Value", "Entities", "Such as"), rows)

    sections = [
        _Section("Drift", ("What", "Records"), [(str(each), each.records) for each in audit.drift]),
        _Section(
            f"{audit.records:,} records in {audit.entities:,} entities",
            ("Size", "Entities"),
            [(f"{b.least:,}" + f" to {b.most:,}" * (b.most > b.least), b.entities) for b in audit.sizes],
            is_chart=True,
        ),
        _Section(
            "Pairs with an edge",
            ("Probability", "Within entities", "Between"),
            [(f"{band.least:.1f} to {band.most:.1f}", band.within, band.between) for band in audit.scores],
            is_chart=True,
        ),
        _Section(
            "Entities that hold related records",
            ("Entity", "Size", "Records", "They seem to be"),
            [(each.entity, each.size, " and ".join(each.records), each.relation) for each in audit.related],
        ),
        _Section(
            "The largest entities",
            ("Entity", "Size", "Name"),
            [(each.entity, each.size, each.label) for each in audit.largest],
        ),
        _Section(
            "The most doubtful entities",
            ("Entity", "Name", "Doubt", "Records"),
            [(each.entity, each.label, each.kind, " and ".join(each.records)) for each in audit.doubtful],
        ),
        _Section(
            f"Entities with conflicting identifiers or names: {audit.conflicting_entities:,}",
            ("Entity", "Field", "One", "Another"),
            [(each.entity, each.field, *each.values) for each in audit.conflicts],
        ),
        values(f"Identifiers that are split over entities: {audit.split_identifiers:,}", audit.splits),
        values("The most shared values", audit.shared),
    ]
    return (section for section in sections if section.rows or section.title.endswith(": 0"))


def _text(cell: str | int) -> str:
    return f"{cell:,}" if isinstance(cell, int) else cell


def _bars(section: _Section) -> list[list[float]]:
    """For each row, its numbers as shares of the greatest row's sum."""
    numbers = [[cell for cell in row if isinstance(cell, int)] for row in section.rows]
    most = max(map(sum, numbers), default=0) or 1
    return [[number / most for number in row] if section.is_chart else [] for row in numbers]


def as_text(audit: Audit) -> str:
    lines = list(audit.headlines)
    for section in _sections(audit):
        lines += ["", section.title]
        rows = [section.header, *section.rows] if section.rows else []
        widths = [max(len(_text(cell)) for cell in column) for column in zip(*rows, strict=True)]
        for row, shares in zip(rows, [[], *_bars(section)], strict=False):
            cells = [
                _text(cell).rjust(width) if isinstance(kind, int) else _text(cell).ljust(width)
                for cell, kind, width in zip(row, section.rows[0], widths, strict=True)
            ]
            lines.append("  ".join(["", *cells, "#" * round(_BAR * sum(shares))]).rstrip())
    return "\n".join(lines)


def as_html(audit: Audit) -> str:
    parts = [f'<div class="onefold"><style>{_STYLE}</style><h1>Audit</h1><ul>']
    parts += [*(f"<li>{escape(line)}</li>" for line in audit.headlines), "</ul>"]
    for section in _sections(audit):
        parts += [f"<h2>{escape(section.title)}</h2>", _table(section) if section.rows else ""]
    return "\n".join([*parts, "</div>"])


def _table(section: _Section) -> str:
    classes = [' class="number"' if isinstance(cell, int) else "" for cell in section.rows[0]]

    def cells(tag: str, row: Sequence[str | int]) -> str:
        return "".join(
            f"<{tag}{own}>{escape(_text(cell))}</{tag}>" for cell, own in zip(row, classes, strict=True)
        )

    def chart(shares: list[float]) -> str:
        bars = "".join(
            f'<rect x="{sum(shares[:at]):.2%}" width="{share:.2%}" height="14" fill="{_COLOURS[at]}">'
            f"<title>{escape(section.header[at + 1])}</title></rect>"
            for at, share in enumerate(shares)
        )
        return (
            f'<td class="chart"><svg width="100%" height="14" aria-hidden="true">{bars}</svg></td>'
            if shares
            else ""
        )

    rows = (
        f"<tr>{cells('td', row)}{chart(shares)}</tr>"
        for row, shares in zip(section.rows, _bars(section), strict=True)
    )
    return f"<table><tr>{cells('th', section.header)}</tr>{''.join(rows)}</table>"


def as_page(audit: Audit) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Onefold audit</title>'
        '<meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"\n{as_html(audit)}</html>\n"
    )
