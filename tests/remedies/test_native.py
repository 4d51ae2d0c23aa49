"""Remedies for compiled code."""

import re

import pytest

from support import compiled
from support.archives import WHEEL, copy_wheel
from support.compiled import ON_LINUX, extension, library
from support.following import edit, given
from support.remedies import Case, python

pytestmark = ON_LINUX


@pytest.fixture
def wheel_with(built, tmp_path):
    """Compiles a module into the sample's wheel, and returns the folder for `--artifacts`."""

    def make(tag, name, source, *options):
        module = library(tmp_path / "module.so", source, *options)
        target = tmp_path / f"dist/acme-1.2.0-{tag}-manylinux_2_34_x86_64.whl"
        return copy_wheel(built.run / "artifacts" / WHEEL, target, {f"acme/{name}": module}).parent

    return make


def test_a_library_that_users_get_in_another_way(follow, wheel_with, tmp_path):
    library(tmp_path / "libgreet.so", "", "-Wl,-soname,libgreet.so")
    linking = ("-Wl,--no-as-needed", f"-L{tmp_path}", "-lgreet")
    folder = wheel_with("cp339-cp339", "_fast.cpython-339-x86_64-linux-gnu.so", extension(), *linking)
    follow(Case("wheels.unbundled", python(), given("external", ["libgreet.so"])), "--artifacts", folder)


def test_compiling_for_the_stable_abi(follow, wheel_with):
    # Only without the definition does the macro become a call that the stable ABI lacks.
    source = extension(
        "ask()",
        "#ifdef Py_LIMITED_API\n#define ask() 42\n#else\n#define ask() PyRun_SimpleString(0)\n#endif",
    )

    def compile_again(_, remedy):
        name, value = re.search(r"`(\w+)` defined as (\w+)", remedy).groups()
        wheel_with("cp310-abi3", "_fast.abi3.so", source, f"-D{name}={value}")

    folder = wheel_with("cp310-abi3", "_fast.abi3.so", source)
    follow(Case("wheels.not-abi3", python(), compile_again), "--artifacts", folder)


def test_mapping_a_folder_away(follow):
    source = f'#line 1 "/home/builder/acme/fast.c"\n{extension("42", "const char here[] = __FILE__;")}'

    def add_the_flag(repository, remedy):
        flag = re.search(r"`(-f[\w-]+)`", remedy)[1]
        edit(repository, "setup.py", lambda content: content.replace("[]", f"['{flag}=/home/builder=.']"))

    files = python(compiled.files(source, "extra_compile_args=[]"), back_end="setuptools")
    follow(Case("files.builder-path", files, add_the_flag))
