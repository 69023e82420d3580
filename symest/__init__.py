"""An exact symbolic engine for estimation theory."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import symest.presenter as _presenter
from symest.results.display import Displayed as _Displayed

__version__ = "0.1.0"
_Displayed.presenter = _presenter


def __getattr__(name: str) -> Any:
    # The public names load on first use, so that `symest --help` does not import SymPy.
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module 'symest' has no attribute {name!r}")
    if find_spec(f"symest.{name}"):
        return import_module(f"symest.{name}")
    api = import_module("symest.api")
    if name != "__all__" and name not in api.__all__:
        raise AttributeError(f"module 'symest' has no attribute {name!r}")
    globals()[name] = getattr(api, name)
    return globals()[name]


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext symest` calls."""
    import_module("symest.api.notebook").register(shell)


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
