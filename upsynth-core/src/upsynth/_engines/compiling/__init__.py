"""Compiles a grammar and its hooks to terms, which are the formulas that every solver here starts from."""
