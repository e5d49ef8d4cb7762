"""Easier problems whose best programs are then tried on the real one. They help where hidden inputs are hard to infer.

- `generalising` fits a program to one observation, and then replaces its constants by variables.
- `forcing` predicts each step of an iteration from the observed steps before it.
"""
