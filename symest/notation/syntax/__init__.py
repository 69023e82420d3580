"""Text to syntax trees, with no knowledge of what the names mean."""
