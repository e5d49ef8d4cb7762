"""The domain `drawing`: the shortest program for each drawing."""
