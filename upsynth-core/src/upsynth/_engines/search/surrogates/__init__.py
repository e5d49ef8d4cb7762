"""Easier problems that lead to a good program where wrong hidden inputs would hide the way to it.

- `generalising` fits a program to one observation, and then replaces its constants by variables.
- `forcing` predicts each step of an iteration from the observed steps before it.
"""
