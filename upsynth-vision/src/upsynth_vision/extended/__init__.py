"""`grammar=extended`: a program names some shapes, and says what each looks like and where it lies."""
