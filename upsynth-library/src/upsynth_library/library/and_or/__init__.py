"""The And-Or grammar of a learned library, and new drawings sampled from it."""
