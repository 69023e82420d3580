"""A record as the blocks of a document, in no particular format."""
