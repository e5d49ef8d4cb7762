"""Finds the subroutines that make a set of trees shortest. It knows nothing of grammars or domains."""
