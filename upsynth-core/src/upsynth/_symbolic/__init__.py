"""Values that depend on unknowns.

A hook is plain Python. Given concrete values it computes; given terms, the same code builds the terms that an engine
solves. No solver is imported here.
"""

from upsynth._symbolic import syntax as syntax  # Gives terms their operators.
