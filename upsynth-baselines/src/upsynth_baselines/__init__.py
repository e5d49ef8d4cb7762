"""Rival learners and benchmarks for upsynth."""
