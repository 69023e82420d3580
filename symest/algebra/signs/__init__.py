"""Where the symbols may lie, and which signs follow from it."""
