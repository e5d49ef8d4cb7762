"""Statements about a picture's shapes, however many there are: what they say, whether they hold, and their chance."""
