"""Writes the C source that defines version.h's hashes: hash_sources.py ROOT OUTPUT

A hash depends only on the files' names within the project and on their text, so equal sources give
equal versions on every machine.
"""

import hashlib
import sys
from pathlib import Path

# Each version covers the folder that makes its results, and all that the floor plan lets that
# folder use but the farm, which only carries bytes. `./dev lint` holds the code to the floor plan.
UNWRAP_FOLDERS = ["common", "baker/settings", "baker/scene", "baker/records", "baker/atlas"]
FOLDERS = {
    "lsw_unwrap_version": [*UNWRAP_FOLDERS, "baker/preparation"],
    "lsw_lighting_version": [*UNWRAP_FOLDERS, "baker/lighting", "baker/passes"],
}

# Meson's files hold compiler flags. What editors and merges leave behind must not count.
SOURCE_SUFFIXES = {".c", ".cc", ".h", ".inc", ".build"}
DIGITS = 16


def source_names(root: Path, folders: list[str]) -> list[str]:
    return sorted(
        path.relative_to(root).as_posix()
        for folder in folders
        for path in (root / folder).rglob("*")
        if path.suffix in SOURCE_SUFFIXES and not path.name.startswith(".") and path.is_file()
    )


def version_of(root: Path, folders: list[str]) -> str:
    digest = hashlib.sha256()
    for name in source_names(root, folders):
        text = (root / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(b"%s\0%d\0%s" % (name.encode("utf-8", "surrogateescape"), len(text), text))
    return digest.hexdigest()[:DIGITS]


def main(root: Path, output: Path) -> None:
    source = '#include "baker/version/version.h"\n' + "".join(
        f'const char {symbol}[] = "{version_of(root, folders)}";\n'
        for symbol, folders in FOLDERS.items()
    )
    # An untouched file leaves the build nothing to compile or link.
    if not output.exists() or output.read_text(encoding="ascii") != source:
        output.write_text(source, encoding="ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
