"""`grammar=paper`: the turtle programs of Ellis, Solar-Lezama and Tenenbaum (2015), section 2 of the supplement.

A program moves a turtle and draws shapes. Each picture has its own latent positions, lengths, angles, shapes and scale.
"""
