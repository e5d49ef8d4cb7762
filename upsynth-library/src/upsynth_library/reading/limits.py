"""The most that is read."""

MOST_BYTES = 100_000_000
MOST_STROKES = 2000
"""In one drawing."""
MOST_IN_ALL = 500_000
LARGEST = 1e9
"""Of a coordinate or a radius."""
MOST_ELEMENTS = 20_000
"""In an SVG file, counting a path's segments, and an element again each time that it is used."""
MOST_NESTING = 100
