"""Learn programs, a library of parts and a grammar from drawings."""
