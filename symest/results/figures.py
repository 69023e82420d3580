"""Pictures, as data. They only illustrate, so their coordinates are floats; their labels are exact."""

from dataclasses import dataclass

from symest.results.steps import Text

Point = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    points: tuple[Point, ...]
    label: Text = ""
    faint: bool = False


@dataclass(frozen=True)
class Spikes:
    """A height at each of some separate values, such as their probabilities."""

    points: tuple[Point, ...]
    label: Text = ""


@dataclass(frozen=True)
class ShadedRegion:
    """A shaded polygon. One that a test has `rejected` gets a warm colour."""

    points: tuple[Point, ...]
    label: Text = ""
    rejected: bool = False


@dataclass(frozen=True)
class Dot:
    point: Point
    label: Text = ""
    hollow: bool = False


@dataclass(frozen=True)
class VerticalLine:
    """A vertical line."""

    x: float
    label: Text = ""
    dashed: bool = False


@dataclass(frozen=True)
class Tag:
    """Words at a point, such as a corner of the triangle."""

    point: Point
    text: Text
    above: bool = False


Mark = Curve | Spikes | ShadedRegion | Dot | VerticalLine | Tag


@dataclass(frozen=True)
class Figure:
    """A figure with no axis labels has no axes, and equal scales. It follows the answer at position `after`."""

    caption: Text
    marks: tuple[Mark, ...]
    across: Text = ""
    up: Text = ""
    after: int = 0

    def frame(self) -> tuple[Point, Point]:
        """The ranges across and up, with a margin. Heights that start near 0 start at it."""
        points = [point for mark in self.marks if isinstance(mark, Curve | Spikes) for point in mark.points]
        points += [mark.point for mark in self.marks if isinstance(mark, Dot)]
        xs = [x for x, _ in points] + [mark.x for mark in self.marks if isinstance(mark, VerticalLine)]
        ys = [y for _, y in points] + [0.0 for mark in self.marks if isinstance(mark, Spikes)]
        bottom, top = _with_margin(min(ys), max(ys))
        return _with_margin(min(xs), max(xs)), (0 if self.across and 0 <= min(ys) < top / 2 else bottom, top)


def _with_margin(low: float, high: float) -> Point:
    margin = 0.05 * (high - low or abs(high) or 1)
    return low - margin, high + margin
