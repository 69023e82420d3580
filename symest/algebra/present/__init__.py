"""The forms of an expression and of a condition that a textbook would print."""
