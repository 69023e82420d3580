"""How a record displays itself at a prompt and in a notebook."""

from typing import Any


class Displayed:
    def render(self, format: str = "text") -> Any:
        """The record as "text", "latex", "fragment", "markdown" or "html"; as bytes for "pdf" and "docx"."""
        from symest.render import render

        return render(self, format)

    def plot(self, target: Any = None) -> Any:
        """A matplotlib figure of the record's pictures. `target` is marked on a table's."""
        from symest.problems.figures import figures_of
        from symest.render.writers.images import plot

        return plot(figures_of(self, target))

    def __str__(self) -> str:
        return self.render()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.render())

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
