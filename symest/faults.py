"""What a defect raises, in SymPy or here. It is caught only where one part of a result must not cost the others."""

FAULTS = (ArithmeticError, AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
