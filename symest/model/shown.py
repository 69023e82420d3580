"""How a record displays itself at a prompt and in a notebook."""

from typing import Any


class Shown:
    def render(self, format: str = "text") -> Any:
        """The record as "text", "latex", "fragment", "markdown" or "html"; as bytes for "pdf" and "docx"."""
        from symest.render import render

        return render(self, format)

    def plot(self, target: Any = None) -> Any:
        """A matplotlib figure of the record's pictures. `target` is marked on a table's."""
        from symest.problems.figures import figures_of
        from symest.render.images import plot

        return plot(figures_of(self, target))

    def __str__(self) -> str:
        return self.render()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.render())

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


class PrintedAsCall:
    """SymPy's printers go by class name, and would mistake our Limit or Uniform for their own."""

    __slots__ = ()
    args: tuple[Any, ...]

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, self.args))})"

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{{type(self).__name__}}}\left({', '.join(map(printer._print, self.args))}\right)"
