"""One formula, laid out as boxes and written as text or LaTeX."""
