"""The checker's reports."""
