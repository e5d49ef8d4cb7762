"""Libraries for any domain: subroutines as further rules of its grammar."""
