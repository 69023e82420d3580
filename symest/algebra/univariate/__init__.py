"""One real variable: where a function is zero, what sign it has, its inverse, and its values at the ends of a range.

| module | answers |
| --- | --- |
| `comparison` | which of two numbers is the greater, and a short fraction between them |
| `polynomial_roots` | the quadratic formula, and the real roots of a rational polynomial as balls |
| `equations` | every solution of an equation with other constants in it, in closed form |
| `zeros` | every zero of a function with no other constants, as a closed form or a certified `Root` |
| `sign_chart` | the sign between the zeros and poles, and so the solution of an inequality |
| `symbolic_signs` | the same signs for a formula with other constants, by cases of those constants |
| `crossing` | the single change of sign of a formula with other constants, with no cases |
| `inverses` | the inverse of a function, and its monotone branches |
| `ends` | the value at a point, or the limit there |
"""
