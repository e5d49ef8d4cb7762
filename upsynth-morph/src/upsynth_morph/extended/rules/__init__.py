"""The rules that a program consists of, as Python objects that can be applied to words."""
