"""The type stub of the public names and the manual's reference page, both made from the names themselves.

Run `python -m symest.api.reference` in a clone to write them again.
"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sympy import Basic

from symest import api
from symest.api.twins import Twin
from symest.errors import SymestError
from symest.model.law import Law
from symest.model.quantities import QUANTITIES, Quantity

STUB = Path("symest/__init__.pyi")
PAGE = Path("docs/reference.md")
_TYPES = {"timeout": "float | None", "check": "bool"}
_COMPUTING = {kind.function: kind for kind in QUANTITIES.values()}
_INTRODUCTION = """# Python reference

Every public name, from its docstring. [The Python interface](python.md) explains how they fit together. A function
under Quantities has a capitalised twin with the same arguments, which is the unevaluated quantity. The examples assume:

```python
>>> import symest as se
>>> from sympy import *
>>> from symest import *
>>> n, p, mu, sigma, theta = symbols("n p mu sigma theta")

```
"""


def stub() -> str:
    """The text of the stub, through which an editor and mypy see the names that are made at run time."""
    imports, definitions = [], []
    for name in api.__all__:
        public = getattr(api, name)
        if name in _COMPUTING:
            definitions.append(f"def {name}({_typed(public)}) -> Any:\n    {_summary(public)}")
        elif _is_kind_of(public, Quantity) or (_is_kind_of(public, Law) and "__signature__" in vars(public)):
            declared = public.__base__ if isinstance(public, Twin) else public
            imports.append(f"from {declared.__module__} import {name} as _{name}")
            new = f"def __new__(cls, {_typed(public)}) -> Self: ..."
            definitions.append(f"class {name}(_{name}):\n    {_summary(public)}\n    {new}")
        else:
            imports.append(f"from {public.__module__} import {name} as {name}")
    head = "# Made by `python -m symest.api.reference`.\n# fmt: off\n# ruff: noqa\nfrom typing import Any, Self\n"
    return "\n".join([head, *sorted(imports), "\n__version__: str\n", *definitions, ""])


def page() -> str:
    """The text of the reference page."""
    sections: dict[str, list[str]] = {}
    for name in sorted(api.__all__, key=str.lower):
        if not _is_kind_of(getattr(api, name), Quantity):
            sections.setdefault(_section(name), []).append(name)
    order = ("Functions", "Quantities", "Laws", "Conditions", "Records", "Errors")
    entries = (
        f"## {section}\n\n" + "\n".join(_entry(name) for name in sections[section])
        for section in order
        if section in sections
    )
    return "\n".join([_INTRODUCTION, *entries])


def _section(name: str) -> str:
    public = getattr(api, name)
    if name in _COMPUTING:
        return "Quantities"
    for kind, section in ((Law, "Laws"), (SymestError, "Errors"), (Basic, "Conditions"), (object, "Records")):
        if _is_kind_of(public, kind):
            return section
    return "Functions"


def _entry(name: str) -> str:
    public = getattr(api, name)
    twin = f", `{_COMPUTING[name].__name__}`" if name in _COMPUTING else ""
    call = "" if _section(name) in ("Records", "Errors", "Conditions") else f"`{name}({_plain(public)})`\n\n"
    return f"### `{name}`{twin}\n\n{call}" + "\n\n".join(_paragraphs(public)) + "\n"


def _paragraphs(public: Any) -> Iterator[str]:
    for paragraph in inspect.cleandoc(public.__doc__).split("\n\n"):
        yield f"```python\n{paragraph}\n\n```" if paragraph.startswith(">>> ") else paragraph


def _is_kind_of(public: Any, kind: type) -> bool:
    return isinstance(public, type) and issubclass(public, kind)


def _summary(public: Any) -> str:
    return '"""' + " ".join(inspect.cleandoc(public.__doc__).split("\n\n")[0].split()) + '"""'


def _plain(public: Any) -> str:
    """The parameters of a call, with their defaults and no types."""
    parameters = inspect.signature(public).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))[1:-1]


def _typed(public: Any) -> str:
    """The parameters of a call as a stub has them, with their types and `...` for each default."""
    written: list[str] = []
    for each in inspect.signature(public).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(part.startswith("*") for part in written):
            written.append("*")
        star = "*" if each.kind is each.VAR_POSITIONAL else ""
        default = "" if each.default is each.empty else " = ..."
        written.append(f"{star}{each.name}: {_TYPES.get(each.name, 'Any')}{default}")
    return ", ".join(written)


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8", newline="\n")
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
