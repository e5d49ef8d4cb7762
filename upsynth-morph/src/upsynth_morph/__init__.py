"""Learn the rules of inflection from a table of word forms."""
