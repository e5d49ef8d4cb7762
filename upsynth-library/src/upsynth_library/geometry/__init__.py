"""Strokes, and the geometry that finds, compares and measures them."""
