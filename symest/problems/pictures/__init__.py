"""The data behind each kind of picture."""
