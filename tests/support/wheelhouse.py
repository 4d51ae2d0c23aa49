"""A folder of wheels, so that real builds and installs need no index."""

import base64
import contextlib
import hashlib
import shutil
import zipfile
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.servers import serving

INSTALLER_FILES = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")


def write_wheel(folder, name, version, files, tag="py3-none-any"):
    stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
    info = next(
        path.partition("/")[0]
        for path in files
        if path.endswith(".dist-info/METADATA") and path.count("/") == 1
    )
    files = {f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n".encode(), **files}
    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in {**files, f"{info}/RECORD": record_of(files, f"{info}/RECORD")}.items():
            wheel.writestr(member, content)
    return path


def record_of(files, own_name):
    rows = (f'"{path}",sha256={_digest(content)},{len(content)}\n' for path, content in files.items())
    return f"{''.join(rows)}{own_name},,\n".encode()


def _digest(content):
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def add_package(folder, name, version, requires=(), extras=(), *, code="", python=None, is_a_program=False):
    """A made-up package of one module, which knows its version."""
    module = name.replace("-", "_")
    fields = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}", "License-Expression: MIT"]
    fields += [f"Requires-Dist: {requirement}" for requirement in requires]
    fields += [f"Provides-Extra: {extra}" for extra in extras]
    fields += [f"Requires-Python: {python}"] if python else []
    files = {
        f"{module}.py": f"VERSION = {version!r}\n{code}".encode(),
        f"{module}-{version}.dist-info/METADATA": "\n".join([*fields, ""]).encode(),
    }
    if is_a_program:
        entry_points = f"[console_scripts]\n{name} = {module}:main\n"
        files[f"{module}-{version}.dist-info/entry_points.txt"] = entry_points.encode()
    return write_wheel(folder, name, version, files)


def beside(env, parent):
    """Returns a copy of the shared folder that one test may add to."""
    folder = shutil.copytree(env["PIP_FIND_LINKS"], parent / "wheels")
    env["PIP_FIND_LINKS"] = str(folder)
    return folder


@contextlib.contextmanager
def serving_as_an_index(folder):
    """For tools that take no folder of wheels. Each answer is of the wheels that are there by then."""

    def respond(request, _):
        name = request.path.strip("/").rpartition("/")[2]
        if name.endswith(".whl"):
            return 200, (folder / name).read_bytes()
        links = "".join(
            f'<a href="/{path.name}#sha256={hashlib.sha256(path.read_bytes()).hexdigest()}">{path.name}</a>'
            for path in folder.glob(f"{name.replace('-', '_')}-*.whl")
        )
        return (
            200 if links else 404,
            links.encode(),
            {"Content-Type": "text/html", "Cache-Control": "no-store"},
        )

    with serving(respond) as address:
        yield f"{address}/simple"


def add_installed(folder, *names, more_files=None):
    """Packs installed pure-Python packages, and those that they need, as wheels again.

    `more_files` go into the wheels of those that are named.
    """
    waiting, done = list(names), set()
    for name in waiting:
        if canonicalize_name(name) in done:
            continue
        done.add(canonicalize_name(name))
        package = metadata.distribution(name)
        files = {
            path.as_posix(): path.read_binary()
            for path in package.files
            if path.parts[0] != ".." and path.suffix != ".pyc" and path.name not in INSTALLER_FILES
        }
        files |= (more_files or {}) if name in names else {}
        write_wheel(folder, package.name, package.version, files)
        needed = map(Requirement, package.requires or ())
        waiting += [each.name for each in needed if not each.marker or each.marker.evaluate({"extra": ""})]
