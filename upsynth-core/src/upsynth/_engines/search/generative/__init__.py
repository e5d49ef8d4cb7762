"""The search for a program that makes random choices and has no hidden input.

Such a program gives a distribution, so one observation says little about it, and the other search's races and
enumeration by outputs do not apply. `likelihood` scores a program on many observations at once, `evolution` improves an
`archive` of programs through their `neighbours`, and `rounds` runs that as an island of the campaign.
"""
