"""Limits as a size grows, from expansions whose every comparison is decided on the domain."""

from symest.algebra.asymptotics.expansion import BOUNDED, eventual_sign, eventually, limit_of

__all__ = ["BOUNDED", "eventual_sign", "eventually", "limit_of"]
