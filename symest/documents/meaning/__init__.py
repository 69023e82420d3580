"""From the tree of a side to the expression that it stands for, given what the text has said."""
