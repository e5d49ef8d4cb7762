"""Unsupervised learning by program synthesis."""

import lazy_loader

# The names are listed in __init__.pyi. Each loads on first use, so that `upsynth --help` imports no solver.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
