"""`grammar=extended`: a program names some of a picture's shapes, and says what each looks like and where it lies.

It may also make statements about all the shapes, such as "every shape is a triangle".
"""
