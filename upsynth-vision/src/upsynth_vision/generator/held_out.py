"""Concepts that were written after the learner's constants were fixed."""

HELD_OUT = range(48, 48)
