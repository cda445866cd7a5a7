"""Checks the floor plan of docs/architecture.md.

usage: check_layout.py FILE...

The files are the project's, named from its root, which is the current folder.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# Which top folders each one may include, beside itself.
USES: dict[str, set[str]] = {
    "common": set(),
    "protocol": {"common"},
    "agent": {"common", "protocol"},
    "coordinator": {"common", "protocol"},
    "baker": {"common", "protocol"},
    "client": {"common", "protocol", "agent", "coordinator", "baker"},
}
# From the bottom up. Each may include only those before it.
BAKER_ROWS = [
    "version", "settings", "scene", "records", "atlas", "lighting", "passes", "preparation",
    "output", "job",
]

FARM_FOLDERS = ("agent/", "coordinator/", "protocol/")
LIGHTING_WORDS = re.compile(r"texel|light[ _-]?map|irradiance", re.IGNORECASE)

C_SUFFIXES = (".c", ".cc", ".h")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)
COMMENT_OR_STRING = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL
)
STRUCT = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*\{")
SYSTEM_FOLDER = re.compile(r"common/platform/(\w+)/")

Texts = dict[str, str]


class Include(NamedTuple):
    place: str
    source: PurePosixPath
    target: PurePosixPath


def place_of(name: str, match: re.Match[str]) -> str:
    line = match.string.count("\n", 0, match.start()) + 1
    return f"{name}:{line}"


def includes_of(code: Texts) -> Iterator[Include]:
    for name, text in code.items():
        for match in INCLUDE.finditer(text):
            yield Include(place_of(name, match), PurePosixPath(name), PurePosixPath(match[1]))


def wrong_direction(include: Include, code: Texts) -> str | None:
    source, target = include.source.parts, include.target.parts
    if source[0] not in USES:
        return None
    if str(include.target) not in code:
        # A header that the build generates is in no folder. Any other must say where it is.
        beside = str(include.source.parent / include.target)
        return "name it from the project's root" if ".." in target or beside in code else None
    if target[0] != source[0] and target[0] not in USES[source[0]]:
        return f"{source[0]}/ may not use {target[0]}/"
    if source[0] == target[0] == "baker":
        for row in source[1], target[1]:
            if row not in BAKER_ROWS:
                return f"baker/{row} is not among the rows of the floor plan"
        if BAKER_ROWS.index(target[1]) > BAKER_ROWS.index(source[1]):
            return f"baker/{source[1]} may not use baker/{target[1]}, which lies above it"
    return None


def folder_pairs(include: Include) -> Iterator[tuple[str, str]]:
    """The two files' own folders, and the neighbouring folders that hold those."""
    source, target = include.source.parent.parts, include.target.parent.parts
    if source != target:
        yield "/".join(source), "/".join(target)
    for depth, (ours, theirs) in enumerate(zip(source, target), 1):
        if ours != theirs:
            yield "/".join(source[:depth] + ("**",)), "/".join(target[:depth] + ("**",))
            break


def cycles(includes: list[Include]) -> Iterator[str]:
    graph: dict[str, dict[str, Include]] = defaultdict(dict)
    for include in includes:
        for user, used in folder_pairs(include):
            graph[user].setdefault(used, include)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            folders = error.args[1][::-1]
        # Taking the cycle out of the graph lets the next one show.
        steps = [graph[user].pop(used) for user, used in zip(folders, folders[1:])]
        lines = [f"  {step.place} includes {step.target}" for step in steps]
        yield "\n".join([f"folders include each other: {' -> '.join(folders)}", *lines])


def repeated_structs(code: Texts) -> Iterator[str]:
    """Each system's folder of the platform layer may have its own form of the same struct."""
    earlier: dict[str, list[tuple[str | None, str]]] = defaultdict(list)
    for name, text in code.items():
        system = folder[1] if (folder := SYSTEM_FOLDER.match(name)) else None
        bare = COMMENT_OR_STRING.sub(lambda match: "\n" * match[0].count("\n"), text)
        for match in STRUCT.finditer(bare):
            place = place_of(name, match)
            for other, first in earlier[match[1]]:
                if None in (system, other) or system == other:
                    yield f"{place}: struct {match[1]} is already defined at {first}"
                    break
            earlier[match[1]].append((system, place))


def lighting_in_the_farm(texts: Texts) -> Iterator[str]:
    for name, text in texts.items():
        if name.startswith(FARM_FOLDERS):
            for match in LIGHTING_WORDS.finditer(text):
                place = place_of(name, match)
                yield f"{place}: the farm knows no lighting, but this says '{match[0]}'"


def problems(texts: Texts) -> Iterator[str]:
    code = {name: text for name, text in texts.items() if name.endswith(C_SUFFIXES)}
    allowed = []
    for include in includes_of(code):
        if cause := wrong_direction(include, code):
            yield f"{include.place}: includes {include.target}; {cause}"
        elif str(include.target) in code:
            allowed.append(include)
    yield from cycles(allowed)
    yield from repeated_structs(code)
    yield from lighting_in_the_farm(texts)


def main() -> int:
    paths = [path for path in map(Path, sorted(sys.argv[1:])) if path.is_file()]
    found = list(problems({str(path): path.read_text("utf-8", "replace") for path in paths}))
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
