"""The search for a program that makes random choices and has no hidden input.

Such a program gives a distribution, so one observation says little about it, and it has no single output to compare.
`likelihood` scores it on many observations at once. `evolution` improves an `archive` of programs by trying their
`neighbours`, and `rounds` runs that as one island of the general search.
"""
