"""What lies round a document: the book that it belongs to, the settings, the baseline and the cache."""
