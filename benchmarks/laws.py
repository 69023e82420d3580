"""CPU time for moments and distributions that need the law of a statistic."""

from time import process_time

from symest.problems import solve_text

PROBLEMS = (
    "X_1, ..., X_{20} ~ Exponential(1); find Var(X_(10))",
    "X_1, ..., X_n ~ Exponential(r); find MSE(1/mean(X), r)",
    "X_1, ..., X_n ~ Uniform(0, t); assume j < k; find Cov(X_(j), X_(k))",
    "X_1, ..., X_n ~ Normal(m, s^2); find Distribution(sqrt(n) (mean(X) - m)/sqrt(svar(X)))",
    "X_1, ..., X_n ~ Poisson(r); find E(X_1 X_2 | sum(X))",
    "X_1, ..., X_n ~ Population(1, ..., m) without replacement; find Var(max(X))",
    "X ~ Uniform(2, 3); Y ~ Uniform(34, 35); find PDF(X/Y, t)",
)

if __name__ == "__main__":
    solve_text("Y ~ Gamma(3, rate=2); find E(1/Y)", "warm-up", None)
    for problem in PROBLEMS:
        start = process_time()
        status = solve_text(problem, "benchmark", None).answers[0].status
        print(f"{(process_time() - start) * 1000:7.0f} ms  {status:9} {problem}")
