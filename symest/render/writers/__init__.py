"""The blocks of a document in each output format."""
