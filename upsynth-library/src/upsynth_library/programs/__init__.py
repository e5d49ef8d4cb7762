"""The domain `programs`: subroutines with parameters, from any corpus of S-expressions."""

from upsynth_library.programs.exporting import to_dreamcoder, to_stitch

__all__ = ["to_dreamcoder", "to_stitch"]
