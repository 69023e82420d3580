"""Syntax trees to model expressions, with a Scope to say what the names mean."""
