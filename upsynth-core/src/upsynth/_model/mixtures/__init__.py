"""Mixtures: several programs, each of which explains a part of the data."""
