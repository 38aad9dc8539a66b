"""`python -m ctdenoise`."""

import sys

from ctdenoise.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
