"""Tools for anytime searches: those that hold an answer at every moment, and improve it while time remains."""
