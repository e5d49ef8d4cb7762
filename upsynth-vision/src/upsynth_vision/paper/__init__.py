"""`grammar=paper`: the turtle programs of the supplement's section 2."""
