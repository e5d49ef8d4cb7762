"""Statements about all of a picture's shapes, such as "every triangle is above some circle".

`templates` has sentences with blanks, and `slots` the options for each blank, which come from `properties` and
`measures`. `prototypes` has a second kind of statement: that the picture has a given figure. `prices` finds the best of
both kinds.
"""
