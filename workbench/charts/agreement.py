"""Charts of how far judges agree with the experts. Plotly reads labels as HTML, so names are escaped."""

from collections.abc import Sequence
from html import escape

import plotly.graph_objects as go

from calibration.agreement import Figure
from calibration.figures.details import DetailedRow
from workbench import tables, words
from workbench.palette import GOOD, NEUTRAL, STATUS

MARGIN = {"l": 0, "r": 10, "t": 10, "b": 0}
_SYMBOLS = {"trusted": "circle", "unproven": "diamond", "failing": "x"}


def trust_chart(rows: Sequence[DetailedRow]) -> go.Figure:
    """A line for each judge and dimension. A point's `y` is its row's position."""
    chart, places = go.Figure(), list(range(len(rows)))
    for name, symbol, values in (
        ("target", "line-ns-open", [row.target for row in rows]),
        ("an expert", "circle-open", [row.ceiling.experts.value for row in rows]),
    ):
        marker = {"symbol": symbol, "size": 16 if name == "target" else 9, "color": NEUTRAL, "line_width": 2}
        chart.add_scatter(
            x=values, y=places, name=name, marker=marker, hovertemplate="%{x:.2f}", legendrank=2000
        )
    for status, colour in STATUS.items():
        own = {at: row.kappa for at, row in enumerate(rows) if row.status == status}
        chart.add_scatter(
            x=[each.value for each in own.values()],
            y=list(own),
            name=status,
            error_x=error_bars(list(own.values()), colour),
            marker={"size": 12, "color": colour, "symbol": _SYMBOLS[status]},
            hovertext=[words.figure(each) for each in own.values()],
            hoverinfo="text",
        )
    chart.update_traces(mode="markers", unselected={"marker": {"opacity": 1}})
    lowest = min(0, *(row.kappa.low or row.kappa.value or 0 for row in rows))
    chart.update_xaxes(
        title="Agreement with the experts", range=[lowest - 0.02, 1.03], fixedrange=True, showgrid=True
    )
    names = [escape(f"{row.judge} · {row.dimension}") for row in rows]
    chart.update_yaxes(
        tickvals=places, ticktext=names, range=[len(rows) - 0.5, -0.5], fixedrange=True, zeroline=False
    )
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    return chart.update_layout(height=110 + 30 * len(rows), margin=MARGIN, legend=legend)


def confusion_chart(row: DetailedRow) -> go.Figure:
    """A point's `y` is the position of the gold value, and its `x` that of the verdict."""
    cells, names = row.confusion or [], [escape(each.value) for each in row.values]
    places = list(range(len(names)))
    shares = [[cell / (sum(line) or 1) for cell in line] for line in cells]
    shades = [[0, "rgba(0,114,178,0.04)"], [1, "rgba(0,114,178,0.55)"]]
    chart = go.Figure(
        go.Heatmap(
            z=shares, zmin=0, zmax=1, colorscale=shades, showscale=False, hoverinfo="skip", xgap=2, ygap=2
        )
    )
    # A heatmap reports no clicks, so an invisible marker lies on each cell.
    chart.add_scatter(
        x=places * len(places),
        y=[gold for gold in places for _ in places],
        text=[tables.amount(cell) for line in cells for cell in line],
        mode="markers+text",
        marker={"size": 200 / len(places), "symbol": "square", "opacity": 0, "color": GOOD},
        hovertemplate="Click to read these<extra></extra>",
    )
    axis = {"tickvals": places, "ticktext": names, "fixedrange": True, "showgrid": False, "zeroline": False}
    chart.update_xaxes(title="The judge said", range=[-0.5, len(places) - 0.5], **axis)
    chart.update_yaxes(title="The experts said", range=[len(places) - 0.5, -0.5], **axis)
    return chart.update_layout(height=min(180 + 24 * len(places), 700), margin=MARGIN)


def error_bars(figures: Sequence[Figure], colour: str) -> dict[str, object]:
    def to(end: float | None, figure: Figure) -> float:
        return 0 if end is None or figure.value is None else abs(end - figure.value)

    above, below = [to(each.high, each) for each in figures], [to(each.low, each) for each in figures]
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 0}
