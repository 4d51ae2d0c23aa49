"""Tells code that is meant for another system than this one."""

import re
import sys

_WORDS = {
    "win32": r"win(?:32\w*|64|dows|api|console|reg|types|dll|error|term)?\d*|nt|msvcrt|wmi|pywintypes",
    "darwin": r"darwin|mac(?:os|osx)?|osx|cocoa|appkit|foundation|objc|kqueue",
    "linux": r"linux|inotify|epoll",
    "other": r"android|ios|(?:free|open|net)?bsd|sunos|solaris|aix|cygwin|emscripten|pyodide|wasi|"
    r"jython|java|pypy",
}
_OTHERS = "|".join(words for system, words in _WORDS.items() if system != sys.platform)
NAMES_ANOTHER = re.compile(
    rf"(?i)(?<![a-z])(?:ps)?(?:{_OTHERS}{'|unix|posix' * (sys.platform == 'win32')})(?![a-z])"
)
NAMES_UNIX = re.compile(rf"(?i)(?<![a-z])(?:unix|posix|{_WORDS['linux']}|{_WORDS['darwin']})(?![a-z])")
IS_ASKED_FOR = re.compile(r"sys\.platform|os\.name|platform\.system")
