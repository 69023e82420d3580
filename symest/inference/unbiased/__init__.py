"""Best unbiased estimators, by Rao-Blackwell and Lehmann-Scheffé."""

from symest.inference.unbiased.umvue import umvue

__all__ = ["umvue"]
