"""Statements about all of a picture's shapes, composed from properties, measures, relations and quantifiers."""
