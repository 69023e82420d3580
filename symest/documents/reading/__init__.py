"""From the files of a document to its sentences and the clauses of its formulas. No mathematics is done here."""
