"""Telling claims from definitions and suppositions, and having each claim decided."""
