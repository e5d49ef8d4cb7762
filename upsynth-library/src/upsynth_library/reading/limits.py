"""Limits on the files of drawings that are read. Past one of them, reading stops with an error that names it."""

MAX_BYTES = 100_000_000
"""The size of one file."""
MAX_STROKES = 2000
"""The lines, circles and curves in one drawing."""
MAX_TOTAL_STROKES = 500_000
"""The same in all the drawings together."""
MAX_COORDINATE = 1e9
"""The magnitude of a coordinate or a radius."""
MAX_ELEMENTS = 20_000
"""The elements of an SVG file, counting a path's segments, and an element again each time that it is used."""
MAX_NESTING = 100
"""The depth of an SVG file's elements, counting those that a <use> refers to as its children."""
