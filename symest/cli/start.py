"""Settings of the interpreter that shorten a run. They are for the command, and never for a program of the user."""

import dataclasses
import gc
import os
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any


def prepare_process() -> None:
    """Call it before SymPy, NumPy or the engine is imported."""
    # The imports make a great many objects and no garbage, and the algebra makes little.
    gc.set_threshold(500_000)
    # The workers already use every core, and NumPy's idle threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("SYMPY_CACHE_SIZE", "10000")
    _compile_methods_on_first_use()


def _compile_methods_on_first_use() -> None:
    """Before Python 3.13, each frozen dataclass compiles six methods at once. Ours take a sixth of a short run."""
    create = getattr(dataclasses, "_create_fn", None)
    if create is None:
        return

    def deferred(name: str, *text: Any, **options: Any) -> Any:
        compiled = partial(create, name, *text, **options)
        is_ours = options.get("globals", {}).get("__name__", "").startswith("symest.")
        return UncompiledMethod(name, compiled) if is_ours else compiled()

    vars(dataclasses)["_create_fn"] = deferred


class UncompiledMethod:
    """Stands for a method until that is first looked up, and then puts the compiled one in its place."""

    def __init__(self, name: str, compiled: Callable[[], Any]) -> None:
        self.__name__, self._compiled = name, compiled

    @cached_property
    def _method(self) -> Any:
        return self._compiled()

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self._method(*args, **keywords)

    def __get__(self, instance: Any, owner: type) -> Any:
        for parent in owner.__mro__:
            if vars(parent).get(self.__name__) is self:
                setattr(parent, self.__name__, self._method)
        return self._method.__get__(instance, owner)
