import sys

from draftgate.cli import console_script

if __name__ == "__main__":
    sys.exit(console_script())
