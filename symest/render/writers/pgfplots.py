"""A figure as pgfplots code."""

from collections.abc import Iterator
from itertools import cycle
from math import ceil, log10

from symest.render.formula.latex import prose
from symest.render.formula.phrases import sentence
from symest.results.figures import Curve, Dot, Figure, Mark, Point, ShadedRegion, Spikes, Tag, VerticalLine

_COLOURS = ("blue!60!black", "orange!85!black", "green!50!black", "purple", "teal", "brown")
_TICKS = "tick label style={font=\\footnotesize, /pgf/number format/.cd, fixed, precision=4, 1000 sep={}}"


def picture(figure: Figure) -> Iterator[str]:
    (left, right), (bottom, top) = figure.frame()
    digits = max(_digits(left, right), _digits(bottom, top))
    axes = (
        f"axis lines*=left, xlabel={{{prose(figure.across)}}}, ylabel={{{prose(figure.up)}}}, scaled ticks=false"
        if figure.across
        else "hide axis, axis equal image, clip=false"
    )
    ticks = f", {_TICKS}" if all(1e-3 < span < 1e6 for span in (right - left, top - bottom)) else ""
    yield r"\begin{center}"
    yield r"\begin{tikzpicture}"
    yield rf"\begin{{axis}}[width=0.62\linewidth, height={'0.4' if figure.across else '0.55'}\linewidth, {axes}{ticks},"
    yield f"  xmin={left:.{digits}g}, xmax={right:.{digits}g}, ymin={bottom:.{digits}g}, ymax={top:.{digits}g},"
    yield r"  legend pos=outer north east, legend cell align=left, legend style={draw=none, font=\footnotesize}]"
    colours = cycle(_COLOURS)
    for mark in figure.marks:
        yield from _mark(mark, colours, bottom, top, digits)
    yield r"\end{axis}"
    yield r"\end{tikzpicture}"
    yield rf"\par\nopagebreak{{\footnotesize {prose(sentence(figure.caption))}\par}}"
    yield r"\end{center}"


def _mark(mark: Mark, colours: Iterator[str], bottom: float, top: float, digits: int) -> Iterator[str]:
    match mark:
        case Tag():
            side = "above" if mark.above else "below"
            yield rf"\node[{side}, font=\footnotesize] at {_point(mark.point, digits)} {{{prose(mark.text)}}};"
            return
        case Curve():
            style, points = ("gray, thin" if mark.faint else f"{next(colours)}, thick"), mark.points
        case Spikes():
            tips = "mark=*, mark size=1.5pt" if len(mark.points) <= 40 else "mark=none"
            style, points = f"ycomb, {next(colours)}, thick, {tips}", mark.points
        case ShadedRegion():
            shade = "orange!40" if mark.rejected else "green!15"
            style, points = f"draw={shade}, fill={shade}, area legend", (*mark.points, mark.points[0])
        case Dot():
            style, points = f"only marks, mark={'o, black' if mark.hollow else '*, red!75!black'}", (mark.point,)
        case VerticalLine():
            style = "dashed, thick, red!75!black" if mark.dashed else "dotted, thick, black"
            points = ((mark.x, bottom), (mark.x, top))
    coordinates = " ".join(_point(point, digits) for point in points)
    yield rf"\addplot[{style}{'' if mark.label else ', forget plot'}] coordinates {{{coordinates}}};"
    if mark.label:
        yield rf"\addlegendentry{{{prose(mark.label)}}}"


def _digits(low: float, high: float) -> int:
    """The significant digits that tell ten thousand points of this range apart, and at least seven."""
    size = max(abs(low), abs(high))
    return min(max(7, ceil(log10(size / (high - low))) + 5), 17) if high > low else 17


def _point(point: Point, digits: int) -> str:
    return f"({point[0]:.{digits}g},{point[1]:.{digits}g})"
