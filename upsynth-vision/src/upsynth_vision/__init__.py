"""Learn a visual concept from a few pictures."""

import lazy_loader

# The names are listed in __init__.pyi. Each loads on first use, so that a solver's process imports no image library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
