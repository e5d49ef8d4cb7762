"""Library learning for drawings made by hand, in which a part is one or more pen strokes and matches approximately."""
