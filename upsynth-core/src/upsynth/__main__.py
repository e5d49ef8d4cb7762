"""`python -m upsynth`."""

from upsynth._cli.main import main

if __name__ == "__main__":
    main()
