"""Telling a link from what it leads to."""

import os
import stat
import sys


def is_link(status: os.stat_result) -> bool:
    """On Windows a junction is one too, as pnpm makes them, though it has the mode of a folder."""
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)
