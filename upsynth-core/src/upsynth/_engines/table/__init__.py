"""The route for finite programs whose hidden inputs can be listed.

`candidates` turns the problem into a table of each observation's candidate inputs. `exhaustion` solves a small table by
enumeration, and `lagrangian_bound` a larger one by Lagrangian relaxation. Whatever gap is left goes to `zero_one`.
"""
