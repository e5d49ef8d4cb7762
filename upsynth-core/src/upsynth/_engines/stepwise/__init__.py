"""The route for programs that are sequences of steps, and whose inputs are many but can be listed.

Each step of a program is a *command*, which takes a state to the next state and *emits* a value. An observation's cost
is a sum with a term for each step, which depends on the hidden input and on what that step emits.

`step_graph` lists the commands, and `step_costs` computes the terms as arrays over the inputs. `relaxation` gives a
first lower bound, `level_tables` tabulates the inputs that survive it, and `branch_and_bound` searches those.
"""
