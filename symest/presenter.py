"""What a record's `.render()` and `.plot()` do. Each imports its layers on first use, to keep the start short."""

from typing import Any


def render(record: Any, format: str) -> Any:
    """The record as text in this format, or as bytes."""
    import symest.render

    return symest.render.render(record, format)


def plot(record: Any, target: Any) -> Any:
    """A matplotlib figure of the record's pictures."""
    from symest.problems.figures import figures_of
    from symest.render.writers import images

    return images.plot(figures_of(record, target))
