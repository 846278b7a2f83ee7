"""A report's blocks as HTML that needs no script or network, or as Markdown. All text is escaped here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from calibration.figures.rows import JudgeRow
from workbench.palette import STATUS
from workbench.tables import Table

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b2426 }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2rem }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { text-align: left; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #dce2e2 }
summary { cursor: pointer; padding: .2rem 0 } details[open] { margin-bottom: 1rem }
svg { max-width: 100%; font-size: 13px }
"""


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Intervals:
    """A chart, which Markdown leaves out."""

    rows: Sequence[JudgeRow]


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: list["Block"]


Block = Heading | Intervals | Folded | Table | list[str] | str


def as_html(blocks: list[Block]) -> str:
    title = next(block.text for block in blocks if isinstance(block, Heading))
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>\n{''.join(map(_html, blocks))}</html>\n"
    )


def as_markdown(blocks: list[Block]) -> str:
    return "\n\n".join(filter(None, map(_markdown, blocks))) + "\n"


def _html(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"<h{level}>{escape(text)}</h{level}>\n"
        case Intervals(rows) if rows:
            return _chart(rows)
        case Folded(title, blocks):
            return f"<details><summary>{escape(title)}</summary>{''.join(map(_html, blocks))}</details>\n"
        case Table(columns, rows) if rows:
            body = "".join(f"<tr>{_tagged('td', row)}</tr>\n" for row in rows)
            return f"<table><tr>{_tagged('th', columns)}</tr>\n{body}</table>\n"
        case list() if block:
            return f"<ul>{_tagged('li', block)}</ul>\n"
        case str() if block:
            return _tagged("p", [block]) + "\n"
    return ""


def _markdown(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_literal(text)}"
        case Folded(title, blocks):
            return f"<details><summary>{escape(title)}</summary>\n\n{as_markdown(blocks)}\n</details>"
        case Table(columns, rows) if rows:
            lines = [map(_literal, columns), ["---"] * len(columns), *(map(_literal, row) for row in rows)]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        case list():
            return "\n".join(f"- {_literal(line)}" for line in block)
        case str():
            return _literal(block)
    return ""


def _tagged(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _literal(text: str) -> str:
    """An underscore inside a word is no markup. `@name` would notify someone on a pull request."""
    escaped = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return escape(escaped, quote=False).replace("@", "@\N{WORD JOINER}")


def _chart(rows: Sequence[JudgeRow]) -> str:
    lowest = min(0.0, *(row.kappa.low or row.kappa.value or 0 for row in rows))

    def x(kappa: float) -> str:
        return f"{330 + 540 * (kappa - lowest) / (1 - lowest):.1f}"

    bottom = 26 * len(rows) + 6
    shapes = [
        f'<path d="M{x(tick)} 0V{bottom}" stroke="#dce2e2"/>'
        f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick:g}</text>'
        for tick in (0, 0.2, 0.4, 0.6, 0.8, 1)
    ]
    for at, row in enumerate(rows):
        y, colour, kappa = 26 * at + 16, STATUS[row.status], row.kappa
        shapes.append(
            f'<text x="316" y="{y + 4}" text-anchor="end">{escape(f"{row.judge} · {row.dimension}")}</text>'
        )
        shapes.append(f'<text x="884" y="{y + 4}">{row.status}</text>')
        shapes.append(f'<path d="M{x(row.target)} {y - 9}v18" stroke="#1b2426" stroke-width="2"/>')
        if kappa.low is not None and kappa.high is not None:
            shapes.append(
                f'<path d="M{x(kappa.low)} {y}H{x(kappa.high)}" stroke="{colour}" stroke-width="3"/>'
            )
        if kappa.value is not None:
            shapes.append(f'<circle cx="{x(kappa.value)}" cy="{y}" r="5" fill="{colour}"/>')
    label = "Kappa with its 95% interval. The upright stroke is the target."
    shapes.append(f'<text x="600" y="{bottom + 36}" text-anchor="middle">{label}</text>')
    return f'<svg role="img" aria-label="{label}" viewBox="0 0 960 {bottom + 44}">{"".join(shapes)}</svg>\n'
