"""Pictures, as data. They only illustrate, so their coordinates are floats; their labels are exact."""

from dataclasses import dataclass

from symest.model.steps import Text

Point = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    points: tuple[Point, ...]
    label: Text = ""
    dashed: bool = False


@dataclass(frozen=True)
class Spikes:
    """A height at each of some separate values, such as their probabilities."""

    points: tuple[Point, ...]
    label: Text = ""


@dataclass(frozen=True)
class Region:
    """A shaded polygon."""

    points: tuple[Point, ...]
    label: Text = ""


@dataclass(frozen=True)
class Dot:
    point: Point
    label: Text = ""


@dataclass(frozen=True)
class Rule:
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


Mark = Curve | Spikes | Region | Dot | Rule | Tag


@dataclass(frozen=True)
class Figure:
    """A figure with no axis labels has no axes, and equal scales. It follows the answer at position `after`."""

    caption: Text
    marks: tuple[Mark, ...]
    across: Text = ""
    up: Text = ""
    after: int = 0
