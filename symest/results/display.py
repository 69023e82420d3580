"""How a record displays itself at a prompt and in a notebook."""

from typing import Any, ClassVar, Protocol


class Presenter(Protocol):
    """Writes and draws records. That takes the layers above them, so the package supplies it when it is imported."""

    def render(self, record: Any, format: str) -> Any: ...

    def plot(self, record: Any, target: Any) -> Any: ...


class Displayed:
    presenter: ClassVar[Presenter]

    def render(self, format: str = "text") -> Any:
        """The record as "text", "latex", "fragment", "markdown" or "html"; as bytes for "pdf" and "docx"."""
        return self.presenter.render(self, format)

    def plot(self, target: Any = None) -> Any:
        """A matplotlib figure of the record's pictures. `target` is marked on a table's."""
        return self.presenter.plot(self, target)

    def __str__(self) -> str:
        return self.render()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.render())

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
