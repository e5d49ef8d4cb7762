"""Library learning as in Wang and Fan (2020): subroutines are subsets of programs, and match only in place."""
