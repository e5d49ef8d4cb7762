"""The domain `library`: subroutines that drawings share (stage 2), and their And-Or grammar (stage 3)."""
