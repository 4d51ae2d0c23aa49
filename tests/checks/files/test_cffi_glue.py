"""files: the bindings that maturin generates are explained, and nothing that only looks like them."""

from draftgate.checks.files.python.origins.cffi_glue import is_generated

BINDINGS = (
    b"import _cffi_backend\n\nffi = _cffi_backend.FFI('ffi', _version = 0x2601, _globals = (b'one', -1))\n"
)
PACKAGE = (
    b'__all__ = ["lib", "ffi"]\n\nimport os\nfrom .ffi import ffi\n\n'
    b"lib = ffi.dlopen(os.path.join(os.path.dirname(__file__), 'libacme.so'))\ndel os\n"
)


def test_only_the_generated_modules_pass():
    assert (is_generated(BINDINGS), is_generated(PACKAGE)) == (True, True)
    changed = (BINDINGS.replace(b"-1", b"print()"), BINDINGS + b"print()\n", PACKAGE + b"print()\n")
    assert not any(map(is_generated, changed))
