"""The one way to set FLINT's working precision, which is shared by every thread of the process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from flint import ctx

# Holds the one lock. A forked child gets a new one, as the thread that held the old one is not there to release it.
_guard = [RLock()]
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _guard.__setitem__(0, RLock()))


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """A block in which balls have `bits` bits. Threads take turns, so each puts back the precision that it found.

    >>> with working_precision(200):
    ...     ctx.prec
    200
    """
    with _guard[0]:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before
