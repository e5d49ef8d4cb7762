"""Tables of word forms: which rows and columns hold the lemmas, forms and tags."""
