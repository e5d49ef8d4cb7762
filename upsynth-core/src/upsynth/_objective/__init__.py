"""Running a program, and the length of a description."""
