"""Certified numbers: balls that surely hold a value, and values that have no closed form."""
