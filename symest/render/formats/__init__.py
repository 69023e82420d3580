"""One writer for each format, from the blocks of a document."""
