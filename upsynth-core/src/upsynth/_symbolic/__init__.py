"""Symbolic execution of a domain's hooks, which are ordinary Python functions.

Given plain values, a hook computes a result. Given *terms*, which stand for values that a solver has yet to choose, the
same code builds a formula for the solver. This package has the terms, their operators, and the checks that the formula
means what the plain run does. It imports no solver.
"""

from upsynth._symbolic import syntax as syntax  # Gives terms their operators.
