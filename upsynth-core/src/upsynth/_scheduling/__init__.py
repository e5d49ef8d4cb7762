"""Sketches as jobs, and the workers that run them."""
