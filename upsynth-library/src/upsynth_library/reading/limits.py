"""Limits on the files that are read."""

MAX_BYTES = 100_000_000
MAX_STROKES = 2000
"""In one drawing."""
MAX_TOTAL_STROKES = 500_000
MAX_COORDINATE = 1e9
"""It bounds a radius too."""
MAX_ELEMENTS = 20_000
"""In an SVG file, counting a path's segments, and an element again each time that it is used."""
MAX_NESTING = 100
