"""CPU time for arrays, k-statistics, intervals and tests in a running process, with the check and without it.

python benchmarks/inference.py [--no-check]
"""

import sys
from time import process_time

import symest as se

LAYOUT = """u_{ij} ~ Moments(0, sigma^2) for i = 1, ..., a, j = 1, ..., b
A_i ~ Moments(0, alpha^2) for i = 1, ..., a
B_j ~ Moments(0, beta^2) for j = 1, ..., b
Y_{ij} = mu + A_i + B_j + u_{ij}
assume a >= 2; assume b >= 2
find E(b sum_{i=1}^a (Ybar_{i.} - Ybar_{..})^2/(a - 1))
find E(a sum_{j=1}^b (Ybar_{.j} - Ybar_{..})^2/(b - 1))
find E(sum_{i=1}^a sum_{j=1}^b (Y_{ij} - Ybar_{i.} - Ybar_{.j} + Ybar_{..})^2/((a - 1) (b - 1)))"""
NORMAL = "X_1, ..., X_n ~ Normal(mu, sigma^2); observe X = "
PROBLEMS = {
    "the three expected mean squares of a two-way layout": LAYOUT,
    "the eighth k-statistic": "X_1, ..., X_n ~ Cumulants(k_1, k_2, k_3, k_4, k_5, k_6, k_7, k_8); find UMVUE(k_8)",
    "a t interval": f"{NORMAL}(9.8, 10.4, 10.1, 9.5, 10.6, 9.9); find CI(mu, 0.95)",
    "a t test": f"{NORMAL}(3.1, 2.4, 3.3, 2.9, 3.8, 3.4, 2.7); find Test(mu = 3)",
}
WARM_UP = f"{NORMAL}(1, 4, 2); find CI(mu, 0.9); find Test(mu = 1); find Var(svar(X))"

if __name__ == "__main__":
    check = "--no-check" not in sys.argv
    se.solve(WARM_UP, check=check)
    for name, problem in PROBLEMS.items():
        start = process_time()
        answers = se.solve(problem, check=check).answers
        print(f"{(process_time() - start) * 1000:7.0f} ms  {name}: {', '.join(answer.status for answer in answers)}")
