"""The most that is read."""

MOST_BYTES = 100_000_000
MOST_STROKES = 2000
"""In one drawing."""
MOST_IN_ALL = 500_000
LARGEST = 1e9
"""Of a coordinate or a radius."""
MOST_ELEMENTS = 100_000
"""In an SVG file, counting an element again each time that it is used."""
MOST_NESTING = 100
