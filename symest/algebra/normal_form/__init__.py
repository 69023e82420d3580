"""The normal form: any expression as a quotient of polynomials over canonical atoms."""
