"""The optional packages behind pictures, PDF and Word."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from symest.errors import SymestError


class MissingExtra(SymestError):
    def __init__(self, module: str, extra: str) -> None:
        super().__init__(f"{module} is not installed; install it with: pip install 'symest[{extra}]'")


def require(module: str, extra: str) -> None:
    package = module.partition(".")[0]
    if find_spec(package) is None:
        raise MissingExtra(package, extra)


def imported(module: str, extra: str) -> ModuleType:
    require(module, extra)
    return import_module(module)
