"""The domain `library`: subroutines that drawings share, and their And-Or grammar."""
