import sys

from draftgate.cli import main

if __name__ == "__main__":
    sys.exit(main())
