"""What a compiled file's own headers say about where it can run: ELF, Mach-O and PE.

The parsers are slow to import, so each function imports its own.
"""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from draftgate.archives import native

_ELF_PROCESSORS = {
    ("EM_386", 32): "i686",
    ("EM_X86_64", 64): "x86_64",
    ("EM_AARCH64", 64): "aarch64",
    ("EM_ARM", 32): "armv7l",
    ("EM_PPC64", 64): "ppc64",
    ("EM_S390", 64): "s390x",
    ("EM_RISCV", 64): "riscv64",
    ("EM_LOONGARCH", 64): "loongarch64",
}
_MACH_O_PROCESSORS = {7: "i686", 0x1000007: "x86_64", 0x100000C: "aarch64"}
_PE_PROCESSORS = {0x14C: "i686", 0x8664: "x86_64", 0xAA64: "aarch64"}
PROCESSORS = {*_ELF_PROCESSORS.values(), "ppc64le"}
"""Those that can be told from a header."""
_OF_GLIBC = re.compile(
    r"lib(?:c|m)\.so\.6|lib(?:pthread|dl|rt|util|resolv|anl|mvec)\.so\.\d|ld(?:-linux|64).*"
)
_OF_MUSL = re.compile(r"libc\.so|(?:libc\.|ld-)musl-.*")
# These stand for a feature of the loader, and not for a symbol.
_GLIBC_FEATURES = {"GLIBC_ABI_DT_RELR": "GLIBC_2.36"}
_WEAK, _MACOS = 2, 1


class Damaged(Exception):
    """The file is not whole, or is no compiled code at all."""


class Build(NamedTuple):
    """The code for one processor. A universal file of macOS has several."""

    system: str
    processor: str
    libraries: tuple[str, ...] = ()
    """Those that it links to."""
    libc: str = ""
    oldest: tuple[int, ...] = ()
    """The oldest glibc or macOS that it runs on."""


def read(path: Path) -> list[Build]:
    """Raises Damaged, with the words that follow `it` in a sentence."""
    with path.open("rb") as file:
        head = file.read(native.MAGIC_BYTES)
    if not (system := native.system_of(head)):
        raise Damaged("does not start as compiled code does" if head else "is empty")
    try:
        return _READERS[system](path)
    except (Damaged, MemoryError):
        raise
    # On a damaged file the parsers raise errors of any kind.
    except Exception as error:
        said = str(error).replace(str(path), "the file").partition("\n")[0]
        raise Damaged(f"is cut short, or its headers are damaged ({said:.100})") from error


def defined_symbols(path: Path) -> set[str]:
    """Returns the symbols that an ELF file has itself, and so takes from no other."""
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        tables = (
            table for kind in ("SHT_DYNSYM", "SHT_SYMTAB") for table in ELFFile(file).iter_sections(kind)
        )
        return {
            one.name for table in tables for one in table.iter_symbols() if one["st_shndx"] != "SHN_UNDEF"
        }


def _require_whole(path: Path, ends: Iterable[int]) -> None:
    if (size := path.stat().st_size) < (described := max(ends, default=0)):
        raise Damaged(f"is cut short: it has {size:,} bytes, and its headers describe {described:,}")


def _elf(path: Path) -> list[Build]:
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        header = _elf_header(file)
        _require_whole(path, [header["e_shoff"] + header["e_shnum"] * header["e_shentsize"]])
        elf = ELFFile(file)
        _require_whole(path, (part["p_offset"] + part["p_filesz"] for part in elf.iter_segments()))
        linked = tuple(
            tag.needed for part in elf.iter_segments("PT_DYNAMIC") for tag in part.iter_tags("DT_NEEDED")
        )
        versions = [
            re.fullmatch(r"GLIBC_(\d+)\.(\d+).*", _GLIBC_FEATURES.get(version.name, version.name))
            for section in elf.iter_sections("SHT_GNU_verneed")
            for library, needed in section.iter_versions()
            for version in needed
            if _OF_GLIBC.fullmatch(library.name) and not version["vna_flags"] & _WEAK
        ]
    processor = _ELF_PROCESSORS.get((elf["e_machine"], elf.elfclass), str(elf["e_machine"]))
    processor += "le" * (processor == "ppc64" and elf.little_endian)
    kinds = (("glibc", _OF_GLIBC), ("musl", _OF_MUSL))
    libc = next((name for name, own in kinds if any(map(own.fullmatch, linked))), "")
    oldest = max(((int(found[1]), int(found[2])) for found in versions if found), default=())
    return [Build("Linux", processor, linked, libc, oldest)]


def _elf_header(file: Any) -> Any:
    """Returns the first header alone. ELFFile would go on to the sections, which a cut file has lost."""
    from elftools.elf.structs import ELFStructs

    _, _, _, _, width, order = file.read(6)
    structures = ELFStructs(little_endian=order == 1, elfclass=32 * width)
    structures.create_basic_structs()
    file.seek(0)
    return structures.Elf_Ehdr.parse_stream(file)


def _mach_o(path: Path) -> list[Build]:
    from macholib import mach_o
    from macholib.MachO import MachO

    builds = []
    for part in MachO(str(path), allow_unknown_load_commands=True).headers:
        ends, oldest = [part.size], 0
        for load, command, _ in part.commands:
            if load.cmd in (mach_o.LC_SEGMENT, mach_o.LC_SEGMENT_64):
                ends.append(command.fileoff + command.filesize)
            elif load.cmd == mach_o.LC_VERSION_MIN_MACOSX:
                oldest = command.version
            elif load.cmd == mach_o.LC_BUILD_VERSION and command.platform == _MACOS:
                oldest = command.minos
        _require_whole(path, (part.offset + end for end in ends))
        processor = _MACH_O_PROCESSORS.get(part.header.cputype, f"processor {part.header.cputype:#x}")
        linked = tuple(name for _, kind, name in part.walkRelocatables() if kind == "load_dylib")
        builds.append(
            Build("macOS", processor, linked, "", (oldest >> 16, oldest >> 8 & 255) if oldest else ())
        )
    return builds


def _pe(path: Path) -> list[Build]:
    import pefile

    # Given a path, it would keep the file open, which Windows then cannot remove.
    image = pefile.PE(data=path.read_bytes(), fast_load=True)
    ends = [part.PointerToRawData + part.SizeOfRawData for part in image.sections]
    _require_whole(
        path, [*ends, image.OPTIONAL_HEADER.SizeOfHeaders if image.FILE_HEADER.NumberOfSections else 0]
    )
    image.parse_data_directories(
        [pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]], import_dllnames_only=True
    )
    linked = tuple(
        entry.dll.decode("ascii", "replace") for entry in getattr(image, "DIRECTORY_ENTRY_IMPORT", ())
    )
    machine = image.FILE_HEADER.Machine
    return [Build("Windows", _PE_PROCESSORS.get(machine, f"processor {machine:#x}"), linked)]


_READERS: dict[str, Callable[[Path], list[Build]]] = {"Linux": _elf, "macOS": _mach_o, "Windows": _pe}
