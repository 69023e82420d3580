"""An exact symbolic engine for estimation theory."""

import gc
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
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
    api = _api()
    if name != "__all__" and name not in api.__all__:
        raise AttributeError(f"module 'symest' has no attribute {name!r}")
    globals()[name] = getattr(api, name)
    return globals()[name]


@cache
def _api() -> ModuleType:
    """The module of the public names, imported with one collection of garbage at its end.

    The imports would set off several, and leave another due that would cost the first question a tenth of a second.
    """
    is_collecting = gc.isenabled()
    gc.disable()
    try:
        return import_module("symest.api")
    finally:
        if is_collecting:
            gc.enable()
            gc.collect()


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext symest` calls."""
    import_module("symest.api.notebook").register(shell)


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
