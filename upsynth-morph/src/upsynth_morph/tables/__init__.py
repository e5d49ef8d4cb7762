"""Finds which rows and columns of a table hold the lemmas, forms and tags. The entry point is `layouts.lay_out`."""
