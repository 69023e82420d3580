"""The global maximum of a likelihood, with the argument that it is global."""
