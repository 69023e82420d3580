"""The variance of the r-th sample central moment at symbolic n, factored."""

import time

from sympy import symbols
from sympy.core.cache import clear_cache

import symest as se

n, mu, sigma = symbols("n mu sigma")
se.variance(se.Sample("W", se.Poisson(mu), size=n).var())
print("r     seconds")
for order in (4, 6, 10):
    X = se.Sample("X", se.Moments(mu, sigma**2), size=n)
    clear_cache()
    start = time.process_time()
    se.variance(((X - X.mean()) ** order).mean())
    print(f"{order:<6}{time.process_time() - start:.3f}")
