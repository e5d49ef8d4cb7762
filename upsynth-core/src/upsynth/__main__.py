"""`python -m upsynth`."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # The working folder, whose scripts must not stand in for modules.

    from upsynth._cli.main import main

    main()
