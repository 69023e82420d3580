"""A figure as an image, drawn by matplotlib."""

from base64 import b64encode
from io import BytesIO
from itertools import cycle
from typing import Any

from symest.render.formula.text import text_of
from symest.render.writers.extras import imported
from symest.results.figures import Curve, Dot, Figure, Mark, ShadedRegion, Spikes, Tag, VerticalLine

_COLOURS = ("#1f4e9c", "#d9730d", "#1a7f37", "#8e3a9d", "#0f8b8d", "#8a5a2b")
_RED = "#b3261e"
_SETTINGS = {"text.parse_math": False, "svg.hashsalt": "symest", "font.size": 10}


def draw(figure: Figure, axes: Any) -> None:
    colours = cycle(_COLOURS)
    with imported("matplotlib", "plots").rc_context(_SETTINGS):
        for mark in figure.marks:
            _draw_mark(mark, axes, colours)
        across, up = figure.frame()
        axes.set(xlim=across, ylim=up, xlabel=text_of(figure.across), ylabel=text_of(figure.up))
        axes.spines[["top", "right"]].set_visible(False)
        if all(x == round(x) for mark in figure.marks if isinstance(mark, Curve | Spikes) for x, _ in mark.points):
            axes.locator_params(axis="x", integer=True)
        if not figure.across:
            axes.set_aspect("equal")
            axes.set_axis_off()
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def plot(figures: tuple[Figure, ...]) -> Any:
    """A pyplot figure with one panel for each."""
    pyplot = imported("matplotlib.pyplot", "plots")
    page, panels = pyplot.subplots(len(figures), figsize=(7, 3.6 * len(figures)), squeeze=False, layout="constrained")
    for figure, (axes,) in zip(figures, panels, strict=True):
        draw(figure, axes)
        axes.set_title(text_of(figure.caption), fontsize=10, loc="left", wrap=True, parse_math=False)
    if "inline" in pyplot.get_backend():
        pyplot.close(page)  # a notebook would show it as an open figure, and again as the cell's value
    return page


def image(figure: Figure, kind: str) -> bytes:
    """`kind` is "png" or "svg". The same figure always gives the same bytes."""
    page = imported("matplotlib.figure", "plots").Figure(figsize=(6.4, 3.3), layout="constrained")
    draw(figure, page.subplots())
    stream = BytesIO()
    with imported("matplotlib", "plots").rc_context(_SETTINGS):
        page.savefig(
            stream, format=kind, dpi=160, bbox_inches="tight", metadata={"Date": None} if kind == "svg" else None
        )
    return stream.getvalue()


def embedded(figure: Figure, kind: str = "svg") -> str:
    """An address that holds the image itself."""
    return f"data:image/{'svg+xml' if kind == 'svg' else kind};base64,{b64encode(image(figure, kind)).decode()}"


def _draw_mark(mark: Mark, axes: Any, colours: Any) -> None:
    label = "" if isinstance(mark, Tag) else text_of(mark.label)
    match mark:
        case Tag():
            offset, side = ((0, 4), "bottom") if mark.above else ((0, -4), "top")
            axes.annotate(text_of(mark.text), mark.point, offset, textcoords="offset points", ha="center", va=side)
        case Curve():
            style = {"color": "0.55", "linewidth": 0.7} if mark.faint else {"color": next(colours)}
            axes.plot(*zip(*mark.points, strict=True), label=label, **style)
        case Spikes():
            (xs, heights), colour = zip(*mark.points, strict=True), next(colours)
            axes.vlines(xs, 0, heights, color=colour, label=label)
            if len(xs) <= 40:
                axes.plot(xs, heights, "o", color=colour, markersize=4)
        case ShadedRegion():
            axes.fill(
                *zip(*mark.points, strict=True),
                color="#f7c896" if mark.rejected else "#d9f0d9",
                linewidth=0,
                label=label,
            )
        case Dot():
            style = {"color": "black", "fillstyle": "none"} if mark.hollow else {"color": _RED}
            axes.plot(*mark.point, "o", label=label, markersize=5, clip_on=False, **style)
        case VerticalLine():
            axes.axvline(
                mark.x, color=_RED if mark.dashed else "black", linestyle="--" if mark.dashed else ":", label=label
            )
