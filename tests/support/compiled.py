"""Compiled files: real ones from gcc, and the headers of other systems' around no code."""

import struct
import subprocess
import sys
import sysconfig

import pytest

from support.programs import require

ON_LINUX = pytest.mark.skipif(sysconfig.get_platform() != "linux-x86_64", reason="needs Linux on x86-64")
OURS = f"cp3{sys.version_info.minor}"
SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
SETUP = (
    "from setuptools import Extension, setup\nsetup(ext_modules=[Extension('acme._fast', ['fast.c'], {})])\n"
)
TEST = "from acme import _fast\n\n\ndef test_answer():\n    assert _fast.answer() == 42\n"
_MACH_O = {"x86_64": 0x1000007, "arm64": 0x100000C}
_PE = {"amd64": 0x8664, "arm64": 0xAA64}


def extension(answer="42", before=""):
    """The C source of `_fast`, whose one function returns the expression."""
    return f"""#include <Python.h>
{before}
static PyObject *answer(PyObject *self, PyObject *none) {{ return PyLong_FromLong({answer}); }}
static PyMethodDef methods[] = {{{{"answer", answer, METH_NOARGS}}, {{0}}}};
static PyModuleDef module = {{PyModuleDef_HEAD_INIT, "_fast", 0, -1, methods}};
PyMODINIT_FUNC PyInit__fast(void) {{ return PyModule_Create(&module); }}
"""


def files(source=None, options=""):
    """What makes the healthy setuptools project one with an extension."""
    gcc()
    return {"setup.py": SETUP.format(options), "fast.c": source or extension(), "tests/test_fast.py": TEST}


def gcc():
    return require("gcc", "Install a C compiler.")


def library(target, source, *options, include=None):
    """Compiles the source into a shared library, and returns its bytes."""
    include = include or sysconfig.get_path("include")
    command = [gcc(), "-shared", "-fPIC", f"-I{include}", "-o", target, "-xc", "-", *options]
    subprocess.run(command, input=source.encode(), check=True)
    return target.read_bytes()


def for_arm(elf):
    return elf[:18] + struct.pack("<H", 183) + elf[20:]


def mach_o(processor, macos=11, needs="/usr/lib/libSystem.B.dylib"):
    name = needs.encode().ljust(64, b"\0")
    commands = struct.pack("<II16sQQQQIIII", 0x19, 72, b"__TEXT", 0, 4096, 0, 4096, 5, 5, 0, 0)
    commands += struct.pack("<6I", 0x32, 24, 1, macos << 16, macos << 16, 0)
    commands += struct.pack("<6I", 0xC, 24 + len(name), 24, 0, 0, 0) + name
    head = struct.pack("<8I", 0xFEEDFACF, _MACH_O[processor], 0, 8, 3, len(commands), 0, 0)
    return (head + commands).ljust(4096, b"\0")


def universal(*processors):
    head = struct.pack(">II", 0xCAFEBABE, len(processors))
    for number, processor in enumerate(processors, 1):
        head += struct.pack(">5I", _MACH_O[processor], 0, 4096 * number, 4096, 12)
    return head.ljust(4096, b"\0") + b"".join(map(mach_o, processors))


def pe(processor, needs="python312.dll"):
    """A library of one section, which imports one function from `needs`."""
    optional = struct.pack("<H30xII16xII44xI", 0x20B, 4096, 512, 8192, 512, 16)
    optional += struct.pack("<8xII112x", 4096, 40)
    head = b"MZ".ljust(60, b"\0") + struct.pack("<I4sHH12xHH", 64, b"PE", _PE[processor], 1, 240, 0x2022)
    head += optional + struct.pack("<8s4I12xI", b".idata", 512, 4096, 512, 512, 0x40000040)
    imports = struct.pack("<I8xII20xQ8x", 4096 + 40, 4096 + 88, 4096 + 40, 4096 + 56)
    imports += b"\0\0PyLong_FromLong".ljust(32, b"\0") + needs.encode()
    return head.ljust(512, b"\0") + imports.ljust(512, b"\0")
