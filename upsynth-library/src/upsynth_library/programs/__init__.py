"""The domain `programs`: subroutines with parameters, from any corpus of S-expressions."""
